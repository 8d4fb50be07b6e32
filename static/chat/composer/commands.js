/** @typedef {{ name: string, description: string, hint?: string }} Command */
import { html, useId, useLayoutEffect, useRef, useState } from "../../core/preact.js";
import { useValue } from "../context.js";
import { t } from "../strings.js";

/**
 * Those whose name starts with what was typed come first.
 * @param {Command[]} commands
 * @param {string} draft
 */
function matching(commands, draft) {
  const typed = /^\/(\S*)$/.exec(draft)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const rank = (/** @type {Command} */ { name }) => (name === typed ? -1 : name.toLowerCase().indexOf(typed));
  return commands.filter(({ name }) => name.toLowerCase().includes(typed)).sort((a, b) => rank(a) - rank(b));
}

/**
 * The menu that a leading slash opens. The focus stays in the text field, which gets `attributes` and offers
 * its keys to `takesKey` first.
 * @param {string} draft
 * @param {(text: string) => void} complete
 */
export function useCommandMenu(draft, complete) {
  const id = useId();
  // Both last only as long as the draft that they were set for.
  const [choice, setChoice] = useState({ draft, index: 0, dismissed: false });
  if (choice.draft !== draft) Object.assign(choice, { draft, index: 0, dismissed: false });
  const offered = useValue("commands") ?? [];
  const commands = choice.dismissed ? [] : matching(offered, draft);
  const index = Math.min(choice.index, commands.length - 1);
  const choose = (/** @type {Command} */ command) => complete(`/${command.name} `);

  /** @param {KeyboardEvent} event */
  const takesKey = ({ key, shiftKey }) => {
    const chosen = commands[index];
    const step = { ArrowDown: 1, ArrowUp: commands.length - 1 }[key];
    if (!chosen || shiftKey) return false;
    if (step !== undefined) setChoice({ ...choice, index: (index + step) % commands.length });
    else if (key === "Escape") setChoice({ ...choice, dismissed: true });
    else if (key === "Tab" || (key === "Enter" && draft !== `/${chosen.name}`)) choose(chosen);
    else return false;
    return true;
  };

  if (!commands.length) return { menu: null, attributes: {}, takesKey };
  return {
    menu: html`<${CommandList} id=${id} commands=${commands} index=${index} onChoose=${choose}
      onPoint=${(/** @type {number} */ place) => setChoice({ ...choice, index: place })} />`,
    attributes: { "aria-controls": id, "aria-activedescendant": `${id}-${index}` },
    takesKey,
  };
}

/**
 * @param {{ id: string, commands: Command[], index: number, onChoose: (command: Command) => void,
 *   onPoint: (index: number) => void }} props
 */
function CommandList({ id, commands, index, onChoose, onPoint }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
  return html`<div class="chat-commands" id=${id} ref=${list} role="listbox" aria-label=${t("commands")} tabindex="0"
    onMouseDown=${keepFocus}>
    ${commands.map(
      (command, place) => html`<div role="option" id="${id}-${place}" aria-selected=${place === index}
        onMouseMove=${() => place !== index && onPoint(place)} onClick=${() => onChoose(command)}>
        <span class="truncate"><code>/${command.name}</code> <span class="muted">${command.hint}</span></span>
        <span class="truncate hint">${command.description}</span>
      </div>`,
    )}
  </div>`;
}
