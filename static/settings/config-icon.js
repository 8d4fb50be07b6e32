// A launch config's icon is the name of one of ours or, from other clients of the API, an emoji.

import { html } from "../core/preact.js";
import { Icon } from "../ui/controls.js";
import icons from "../vendor/icons.js";

const ICON_OF_MODE = { terminal: "terminal", hybrid: "bot", chat: "message-square" };

/** @param {{icon?: string, mode: keyof ICON_OF_MODE}} props */
export function ConfigIcon({ icon = "", mode }) {
  if (/^\p{Extended_Pictographic}/u.test(icon))
    return html`<span class="icon emoji" aria-hidden="true">${icon}</span>`;
  return html`<${Icon} name=${Object.hasOwn(icons, icon) ? icon : ICON_OF_MODE[mode]} size=${18} />`;
}
