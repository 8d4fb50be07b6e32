import { describeError } from "../core/i18n.js";
import { html } from "../core/preact.js";
import { Store, useStore } from "../core/store.js";
import { Button, common, Notice } from "./controls.js";

/** @typedef {{kind?: "info" | "success" | "warning" | "error", action?: {label: string, run: () => unknown}}} Options */

const SHOWN_AT_ONCE = 3;
const toasts = new Store(/** @type {(Options & {text: string, dismiss: () => void})[]} */ ([]));

/** Returns the function that takes it away early. @param {string} text @param {Options} [options] */
export function toast(text, options = {}) {
  const dismiss = () => toasts.update((all) => all.filter((other) => other.dismiss !== dismiss));
  const others = toasts.value.filter((other) => other.text !== text);
  toasts.set([...others, { ...options, text, dismiss }].slice(-SHOWN_AT_ONCE));
  setTimeout(dismiss, options.kind === "error" || options.action ? 10_000 : 4000);
  return dismiss;
}

/** @param {unknown} error */
export function toastError(error) {
  // Only loading the page again makes a browser retry an import that failed.
  const isFailedImport = error instanceof TypeError && /module/i.test(error.message);
  const action = isFailedImport ? { label: common("reload"), run: () => location.reload() } : undefined;
  toast(isFailedImport ? common("partFailed") : describeError(error), { kind: "error", action });
}

/** Runs what the user asked for, and shows its failure. @template T @param {() => T} action */
export async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    toastError(error);
    return undefined;
  }
}

export function Toasts() {
  return html`<div class="toasts" aria-live="polite">
    ${useStore(toasts).map(({ text, kind, action, dismiss }) => {
      const act = () => {
        dismiss();
        attempt(() => action?.run());
      };
      return html`<${Notice} key=${text} kind=${kind} onDismiss=${dismiss}
        actions=${action && html`<${Button} small onClick=${act}>${action.label}<//>`}>${text}<//>`;
    })}
  </div>`;
}
