import { isComposing } from "../core/device.js";
import { classes, html, useId, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { Store, useStore } from "../core/store.js";
import { Button, common, ErrorNotice, Field, IconButton } from "./controls.js";

/** @typedef {import("../core/preact.js").Children} Children */

/** Attributes that keep a `dialog` element modal while it is mounted. @param {() => void} onClose */
export function useModal(onClose) {
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const pressedOutside = useRef(false);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close(); // Gives the focus back.
  }, []);
  return {
    ref,
    onClose: () => ref.current?.isConnected && onClose(),
    // A selection that is dragged out of the dialog must not close it.
    onPointerDown: (/** @type {Event} */ event) => {
      pressedOutside.current = event.target === ref.current;
    },
    onClick: (/** @type {Event} */ event) => {
      if (pressedOutside.current && event.target === ref.current) onClose();
    },
  };
}

/**
 * A modal dialog, which is a bottom sheet on narrow screens. With `onSubmit` it is a form with a `submit`
 * button: it is busy while that runs, and shows what it throws.
 * @param {{title: string, onClose: () => void, onSubmit?: () => unknown, submit?: string, danger?: boolean,
 *   canSubmit?: boolean, actions?: Children, wide?: boolean, children: Children}} props
 */
export function Dialog({
  title,
  onClose,
  onSubmit,
  submit,
  danger,
  canSubmit = true,
  actions,
  wide,
  children,
}) {
  const titleId = useId();
  const modal = useModal(onClose);
  const [isEdited, setEdited] = useState(false);
  // A stray press beside a form must not throw away what was typed.
  const onClick = isEdited ? undefined : modal.onClick;
  const [{ busy, error }, setState] = useState({ busy: false, error: /** @type {unknown} */ (null) });
  const submitted = async (/** @type {Event} */ event) => {
    event.preventDefault();
    event.stopPropagation();
    if (busy || !canSubmit) return;
    setState({ busy: true, error: null });
    try {
      await onSubmit?.();
      setState({ busy: false, error: null });
    } catch (thrown) {
      setState({ busy: false, error: thrown });
    }
  };
  const keyPressed = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && isComposing(event)) event.preventDefault();
  };
  return html`<dialog class=${classes("dialog", wide && "wide")} aria-labelledby=${titleId} ...${modal} onClick=${onClick}>
    <form onSubmit=${submitted} onKeyDown=${keyPressed} onInput=${() => setEdited(true)}>
      <div class="dialog-header">
        <h2 id=${titleId} tabindex="-1">${title}</h2>
        <${IconButton} icon="x" label=${common("close")} onClick=${onClose} />
      </div>
      <div class="dialog-body">${children}</div>
      <${ErrorNotice} error=${error} />
      ${
        (actions || submit) &&
        html`<div class="dialog-actions">
          ${actions}
          ${
            submit &&
            html`<${Button} onClick=${onClose}>${common("cancel")}<//>
              <${Button} type="submit" kind=${danger ? "danger" : "primary"} busy=${busy}
                disabled=${!canSubmit}>${submit}<//>`
          }
        </div>`
      }
    </form>
  </dialog>`;
}

const open = new Store(/** @type {{key: number, view: () => Children, close: () => void}[]} */ ([]));
let nextKey = 0;

/**
 * Shows a dialog from outside a component. Resolves to what `close` is given.
 * @template T
 * @param {(close: (result?: T) => void) => Children} view
 * @returns {Promise<T | undefined>}
 */
export function showDialog(view) {
  return new Promise((resolve) => {
    const key = nextKey++;
    const close = (/** @type {T | undefined} */ result) => {
      open.update((all) => all.filter((entry) => entry.key !== key));
      resolve(result);
    };
    open.update((all) => [...all, { key, view: () => view(close), close: () => close(undefined) }]);
  });
}

export function closeDialogs() {
  for (const { close } of open.value) close();
}

export function Dialogs() {
  return useStore(open).map(({ key, view }) => html`<${view} key=${key} />`);
}

/** @param {{title: string, text: Children, action: string, danger?: boolean}} question */
export async function confirm({ title, text, action, danger }) {
  const answer = await showDialog(
    (close) => html`<${Dialog} title=${title} submit=${action} danger=${danger}
      onClose=${() => close(false)} onSubmit=${() => close(true)}><div>${text}</div><//>`,
  );
  return answer === true;
}

/** Asks for one line, and stays open while `save` fails. @param {{title: string, label: string, value?: string, save: (text: string) => unknown}} question */
export function askForText({ title, label, value = "", save }) {
  let text = value;
  return showDialog(
    (close) => html`<${Dialog} title=${title} submit=${common("save")} onClose=${() => close()}
      onSubmit=${async () => close(await save(text.trim()))}>
      <${Field} label=${label}>
        <input class="input" autofocus required defaultValue=${value}
          onFocus=${(/** @type {any} */ event) => event.target.select()}
          onInput=${(/** @type {any} */ event) => {
            text = event.target.value;
          }} />
      <//>
    <//>`,
  );
}
