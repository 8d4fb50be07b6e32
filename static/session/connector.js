// What to do when an agent's chat needs a connector that is not installed.

import { strings, translate } from "../core/i18n.js";
import { html } from "../core/preact.js";
import { Button, CopyButton, common, Notice } from "../ui/controls.js";
import { Dialog, showDialog } from "../ui/dialog.js";

const t = strings({
  missing: ["{title} ({executable}) is not installed", "未安装 {title}（{executable}）"],
  how: [
    "Run this on the server. Chat becomes available within 30 seconds; the terminal works without it.",
    "请在服务器上运行以下命令。安装后 30 秒内自动生效，终端不受影响。",
  ],
  instructions: ["Instructions", "说明文档"],
  install: ["Install", "安装"],
});

/** @typedef {{title: string, executable: string, installCommand: string, docsUrl: string}} Connector */

/** @param {Connector} connector */
function headline({ title, executable }) {
  const chinese = title.replace(/adapter$/, "适配器").replace(/connector$/, "连接器");
  return t("missing", { title: translate([title, chinese]), executable });
}

/** @param {{connector: Connector}} props */
function InstallHint({ connector: { installCommand, docsUrl } }) {
  return html`<div class="install-hint">
    <p>${t("how")}${" "}<a href=${docsUrl} target="_blank" rel="noreferrer">${t("instructions")}</a></p>
    <div class="command"><code>${installCommand}</code><${CopyButton} text=${installCommand} /></div>
  </div>`;
}

/** @param {Connector} connector */
export function showInstallHint(connector) {
  return showDialog(
    (close) => html`<${Dialog} title=${headline(connector)} onClose=${() => close()}
      actions=${html`<${Button} onClick=${() => close()}>${common("dismiss")}<//>`}>
      <${InstallHint} connector=${connector} />
    <//>`,
  );
}

/**
 * Shows nothing unless a connector is known to be missing. A `brief` one keeps the command behind a button.
 * @param {{connector?: Connector & {installed: boolean | null}, brief?: boolean, onDismiss?: () => void}} props
 */
export function ConnectorNotice({ connector, brief, onDismiss }) {
  if (connector?.installed !== false) return null;
  const install = html`<${Button} small onClick=${() => showInstallHint(connector)}>${t("install")}<//>`;
  return html`<${Notice} kind="warning" actions=${brief && install} onDismiss=${onDismiss}>
    ${brief ? headline(connector) : html`<strong>${headline(connector)}</strong><${InstallHint} connector=${connector} />`}
  <//>`;
}
