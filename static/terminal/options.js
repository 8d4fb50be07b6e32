// The terminal's menu. It stays open while the text size is stepped.

import { html } from "../core/preact.js";
import { useStore } from "../core/store.js";
import { Button, IconButton, Toggle } from "../ui/controls.js";
import { showDialog } from "../ui/dialog.js";
import { Popover } from "../ui/menu.js";
import { t } from "./strings.js";
import { fontSize, screenReaderMode } from "./view.js";

const SMALLEST_FONT = 8;
const LARGEST_FONT = 20;

/** @param {{onRename?: () => void}} props */
function Options({ onRename }) {
  const size = useStore(fontSize);
  const step = (/** @type {number} */ change) => () =>
    fontSize.set(Math.min(Math.max(size + change, SMALLEST_FONT), LARGEST_FONT));
  return html`<div class="terminal-options stack">
    <div class="row">
      <span class="grow">${t("fontSize")}</span>
      <${IconButton} icon="minus" label=${t("smaller")} aria-disabled=${size <= SMALLEST_FONT} onClick=${step(-1)} />
      <output>${size}</output>
      <${IconButton} icon="plus" label=${t("larger")} aria-disabled=${size >= LARGEST_FONT} onClick=${step(1)} />
    </div>
    <${Toggle} label=${t("screenReader")} checked=${useStore(screenReaderMode)}
      onChange=${(/** @type {boolean} */ on) => screenReaderMode.set(on)} />
    ${onRename && html`<${Button} icon="pencil" onClick=${onRename}>${t("rename")}<//>`}
  </div>`;
}

/** @param {Element} anchor @param {(() => unknown) | undefined} rename */
export async function showOptions(anchor, rename) {
  const wantsRename = await showDialog(
    (close) => html`<${Popover} anchor=${anchor} label=${t("menu")} onClose=${() => close()}>
      <h2 class="menu-title narrow-only">${t("menu")}</h2>
      <${Options} onRename=${rename && (() => close(true))} />
    <//>`,
  );
  if (wantsRename) await rename?.();
}
