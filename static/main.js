import { startAlerts } from "./app/alerts.js";
import { App } from "./app/app.js";
import "./app/error-strings.js";
import { route } from "./app/router.js";
import { html, render } from "./core/preact.js";
import { startLink, takeTokenFromAddress } from "./core/server.js";
import { followServer } from "./core/sessions.js";
import { preloadFirstPane } from "./session/panes.js";

takeTokenFromAddress();
if (route.value.page === "session") preloadFirstPane(route.value.id);
followServer();
startLink();
startAlerts();
render(html`<${App} />`, document.body);
