import { html, useState } from "../../core/preact.js";
import { Icon } from "../../ui/controls.js";

/**
 * One line that unfolds. What is inside costs nothing until then.
 * @typedef {import("../../core/preact.js").Children} Children
 * @param {{ icon: string, label: Children, aside?: Children, inside: () => Children }} props
 */
export function Fold({ icon, label, aside, inside }) {
  const [isOpen, setOpen] = useState(false);
  return html`<div class="chat-fold">
    <button type="button" class="chat-fold-line" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
      <${Icon} name=${icon} size=${15} />
      <span class="truncate">${label}</span>
      <${Icon} name="chevron-right" size=${14} class="chat-chevron" />
      <span class="chat-fold-aside">${aside}</span>
    </button>
    ${isOpen && html`<div class="chat-fold-inside">${inside()}</div>`}
  </div>`;
}
