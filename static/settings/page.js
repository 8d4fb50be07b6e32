import { beforeSettings, SETTINGS } from "../app/router.js";
import { html } from "../core/preact.js";
import { Icon } from "../ui/controls.js";
import { loadStyle } from "../ui/lazy.js";
import { Devices } from "./devices.js";
import { LaunchConfigs } from "./launch-configs.js";
import { Notifications } from "./notifications.js";
import { QuickCommands } from "./quick-commands.js";
import { t } from "./strings.js";

await loadStyle("settings/settings.css");

const SECTIONS = /** @type {const} */ ([
  { name: "launch", icon: "play", Content: LaunchConfigs },
  { name: "commands", icon: "zap", Content: QuickCommands },
  { name: "notifications", icon: "bell", Content: Notifications },
  { name: "device", icon: "smartphone", Content: Devices },
]);

/** @param {{section: string}} props */
export function Settings({ section }) {
  const shown = SECTIONS.find(({ name }) => name === section) ?? SECTIONS[0];
  return html`
    <header class="top-bar">
      <a class="icon-button" href=${beforeSettings} aria-label=${t("back")} title=${t("back")}>
        <${Icon} name="arrow-left" size=${18} />
      </a>
      <h1>${t("settings")}</h1>
    </header>
    <div class="settings">
      <nav aria-label=${t("settings")}>
        ${SECTIONS.map(
          ({ name, icon }) => html`<a class="sidebar-link" href="${SETTINGS}/${name}"
            aria-current=${name === shown.name ? "page" : undefined}>
            <${Icon} name=${icon} class="muted" />${t(name)}
          </a>`,
        )}
      </nav>
      <div class="settings-content"><${shown.Content} /></div>
    </div>`;
}
