import { startAlerts } from "./app/alerts.js";
import { App } from "./app/app.js";
import "./app/error-strings.js";
import { html, render } from "./core/preact.js";
import { startLink, takeTokenFromAddress } from "./core/server.js";
import { followServer } from "./core/sessions.js";

takeTokenFromAddress();
followServer();
startLink();
startAlerts();
render(html`<${App} />`, document.body);
