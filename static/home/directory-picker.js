import { strings } from "../core/i18n.js";
import { html, useState } from "../core/preact.js";
import { serverInfo, useCall } from "../core/server.js";
import { shortPath, workspaces } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Button, ErrorNotice, Icon, IconButton } from "../ui/controls.js";

const t = strings({
  directory: ["Directory", "目录"],
  browse: ["Browse directories", "浏览目录"],
  up: ["Parent directory", "上级目录"],
  none: ["No subdirectories", "没有子目录"],
  more: ["There are more. Type to narrow the list.", "还有更多，请输入名称筛选。"],
});

const SHOWN = 200;
const SHORTCUTS = 5;

/** As people paste it: with quotes, spaces around it, `~`, or relative to the home. @param {string} typed */
export function absolutePath(typed) {
  const path = typed.trim().replace(/^(["'])(.*)\1$/, "$2");
  return path.startsWith("/") ? path : `${serverInfo.value.home}/${path.replace(/^~(\/|$)/, "")}`;
}

/** Lists up to the last slash; what is typed after it narrows the list. @param {{value: string, onChange: (path: string) => void}} props */
function Subdirectories({ value, onChange }) {
  const [, folder, prefix] = /** @type {string[]} */ (/^(.*\/)(.*)$/s.exec(absolutePath(value)));
  const { value: listing, error, loading } = useCall("directories/list", { path: folder });
  if (error) return html`<${ErrorNotice} error=${error} />`;
  /** @type {string[]} */
  const names = (listing?.entries ?? [])
    .map((/** @type {{name: string}} */ { name }) => name)
    .filter((/** @type {string} */ name) =>
      prefix ? name.toLowerCase().startsWith(prefix.toLowerCase()) : name[0] !== ".",
    );
  const entry = (/** @type {string} */ path, /** @type {string} */ icon, /** @type {string} */ label) =>
    html`<li>
      <button type="button" class="menu-item" onClick=${() => loading || onChange(asFolder(path))}>
        <${Icon} name=${icon} /><span class="truncate">${label}</span>
      </button>
    </li>`;
  return html`<ul class="choice-list directories plain-list" aria-busy=${loading}>
    ${listing?.parent && entry(listing.parent, "arrow-up", t("up"))}
    ${names.slice(0, SHOWN).map((name) => entry(`${listing.path.replace(/\/$/, "")}/${name}`, "folder", name))}
    ${!loading && !names.length && html`<li class="hint">${t("none")}</li>`}
    ${(names.length > SHOWN || listing?.truncated) && html`<li class="hint">${t("more")}</li>`}
  </ul>`;
}

/** @param {string} path */
const asFolder = (path) => shortPath(path).replace(/\/?$/, "/");

/** @param {{value: string, onChange: (path: string) => void}} props */
export function DirectoryPicker({ value, onChange }) {
  const [isBrowsing, setBrowsing] = useState(false);
  const shortcuts = useStore(workspaces).items.slice(0, SHORTCUTS);
  const toggle = () => {
    if (!isBrowsing) onChange(asFolder(absolutePath(value)));
    setBrowsing(!isBrowsing);
  };
  const shortcut = (/** @type {{path: string, title: string}} */ { path, title }) =>
    html`<${Button} small icon="folder" title=${path} onClick=${() => onChange((isBrowsing ? asFolder : shortPath)(path))}>
      <span class="truncate">${title}</span>
    <//>`;
  return html`<div class="directory-picker">
    <div class="row">
      <label class="grow">
        <span class="field-label">${t("directory")}</span>
        <input class="input mono" required autocapitalize="off" autocomplete="off" autocorrect=${false} spellcheck=${false}
          value=${value} onInput=${(/** @type {any} */ event) => onChange(event.target.value)} />
      </label>
      <${IconButton} icon="folder-open" label=${t("browse")} aria-pressed=${isBrowsing} onClick=${toggle} />
    </div>
    ${isBrowsing && html`<${Subdirectories} value=${value} onChange=${onChange} />`}
    ${shortcuts.length > 1 && html`<div class="chips">${shortcuts.map(shortcut)}</div>`}
  </div>`;
}
