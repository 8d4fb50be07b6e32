import { isWide } from "../core/device.js";
import { strings } from "../core/i18n.js";
import { html, useEffect, useRef, useState } from "../core/preact.js";
import { checkLink, link, serverInfo } from "../core/server.js";
import { rows } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Home } from "../home/home.js";
import { Sidebar, sidebarOpen } from "../home/sidebar.js";
import { SessionPage } from "../session/page.js";
import { Button, common, Empty, Icon, Spinner } from "../ui/controls.js";
import { Dialogs } from "../ui/dialog.js";
import { lazy } from "../ui/lazy.js";
import { Toasts } from "../ui/toast.js";
import { route } from "./router.js";

const t = strings({
  reconnecting: ["Connection lost. Reconnecting…", "连接已断开，正在重连…"],
  retry: ["Retry now", "立即重试"],
  unreachable: ["The server cannot be reached", "无法连接服务器"],
  unreachableWhy: [
    "This page keeps trying. A reverse proxy must let WebSocket connections through.",
    "页面会持续重试。如使用反向代理，需允许 WebSocket 连接。",
  ],
  updated: ["webmux was updated.", "webmux 已更新。"],

  skip: ["Skip to content", "跳到主要内容"],
});

const SignIn = lazy(() => import("./sign-in.js").then((module) => module.SignIn));
const Settings = lazy(() => import("../settings/page.js").then((module) => module.Settings));

/** Floats, so that a flickering link does not resize the terminal. */
function LinkBanner() {
  const isOffline = useStore(link, (state) => state === "offline");
  const version = useStore(serverInfo, (info) => info.version);
  const [firstVersion, setFirstVersion] = useState(version);
  if (!firstVersion && version) setFirstVersion(version);
  const banner = (/** @type {string} */ icon, /** @type {string} */ text, /** @type {unknown} */ button) =>
    html`<div class="link-banner"><${Icon} name=${icon} />${text}${button}</div>`;
  let shown = null;
  if (isOffline) {
    shown = banner(
      "wifi-off",
      t("reconnecting"),
      html`<${Button} small onClick=${checkLink}>${t("retry")}<//>`,
    );
  } else if (firstVersion && version !== firstVersion) {
    shown = banner(
      "info",
      t("updated"),
      html`<${Button} small onClick=${() => location.reload()}>${common("reload")}<//>`,
    );
  }
  return html`<div role="status">${shown}</div>`;
}

function Pages() {
  const { page, id } = useStore(route);
  const hasSidebar = [useStore(isWide), useStore(sidebarOpen), page === "session"].every(Boolean);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  // The control that led here is gone, so keyboards and screen readers start from the new page.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
  }, [page]);
  return html`
    ${
      hasSidebar &&
      html`<${Button} class="skip-link" onClick=${() => main.current?.focus()}>${t("skip")}<//>
        <${Sidebar} currentId=${id} />`
    }
    <main ref=${main} tabindex="-1">
      ${page === "home" && html`<${Home} />`}
      ${page === "session" && html`<${SessionPage} key=${id} sessionId=${id} />`}
      ${page === "settings" && html`<${Settings} section=${id} />`}
    </main>
    <${LinkBanner} />`;
}

export function App() {
  const state = useStore(link);
  const isLoaded = useStore(rows, Boolean);
  if (state === "signed-out") return html`<div class="app"><main><${SignIn} /></main></div>`;
  const waiting =
    state === "offline"
      ? html`<${Empty} icon="wifi-off" title=${t("unreachable")} text=${t("unreachableWhy")}>
          <${Button} onClick=${checkLink}>${t("retry")}<//>
        <//>`
      : html`<div class="empty late"><${Spinner} /></div>`;
  return html`<div class="app">${isLoaded ? html`<${Pages} />` : html`<main>${waiting}</main>`}</div>
    <${Dialogs} /><${Toasts} />`;
}
