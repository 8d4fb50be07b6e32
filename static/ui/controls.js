import { describeError, strings } from "../core/i18n.js";
import { classes, html, useId, useState } from "../core/preact.js";
import icons from "../vendor/icons.js";

/** @typedef {import("../core/preact.js").Children} Children */

export const common = strings({
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  delete: ["Delete", "删除"],
  dismiss: ["Dismiss", "知道了"],
  edit: ["Edit", "编辑"],
  loading: ["Loading", "加载中"],
  partFailed: ["This part of the page could not be shown", "无法显示页面的这一部分"],
  reload: ["Reload", "重新加载"],
  remove: ["Remove", "移除"],
  retry: ["Try again", "重试"],
  save: ["Save", "保存"],
});

/** @param {{name: string, size?: number, class?: string}} props The names are those of icons.txt. */
export function Icon({ name, size = 16, class: extra }) {
  if (!icons[name]) throw new Error(`ui/icons.txt does not list ${name}`);
  return html`<svg class=${classes("icon", extra)} width=${size} height=${size} viewBox="0 0 24 24"
    aria-hidden="true" dangerouslySetInnerHTML=${{ __html: icons[name] }} />`;
}

/** @param {{label?: string}} props */
export function Spinner({ label = common("loading") }) {
  return html`<span class="spinner" role="img" aria-label=${label} />`;
}

/**
 * @param {{kind?: "primary" | "danger" | "quiet", small?: boolean, icon?: string, busy?: boolean,
 *   disabled?: boolean, class?: string, children?: Children}} props
 */
export function Button({ kind, small, icon, busy, disabled, class: extra, children, ...attributes }) {
  return html`<button type="button" class=${classes("button", kind, small && "small", extra)}
    disabled=${disabled || busy} ...${attributes}>
    ${busy ? html`<span class="spinner" />` : icon && html`<${Icon} name=${icon} />`}${children}
  </button>`;
}

/** @param {{icon: string, label: string, small?: boolean, class?: string, children?: Children}} props */
export function IconButton({ icon, label, small, class: extra, children, ...attributes }) {
  return html`<button type="button" class=${classes("icon-button", small && "small", extra)}
    aria-label=${label} title=${label} ...${attributes}>
    <${Icon} name=${icon} size=${small ? 15 : 18} />${children}
  </button>`;
}

/** @param {string} text */
export async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard API.
  const fill = (/** @type {ClipboardEvent} */ event) => {
    event.preventDefault();
    event.stopPropagation();
    event.clipboardData?.setData("text/plain", text);
  };
  addEventListener("copy", fill, true);
  document.execCommand("copy");
  removeEventListener("copy", fill, true);
}

/** @param {{text: string, label?: string}} props */
export function CopyButton({ text, label = common("copy") }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    await copyText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return html`<${IconButton} small icon=${isCopied ? "check" : "copy"}
    label=${isCopied ? common("copied") : label} onClick=${copy} />`;
}

/** A label, and a hint, for the one input inside. @param {{label: string, hint?: Children, children: Children}} props */
export function Field({ label, hint, children }) {
  return html`<div class="field">
    <label><span class="field-label">${label}</span>${children}</label>
    ${hint && html`<p class="hint">${hint}</p>`}
  </div>`;
}

/** @param {{label: string, hint?: Children, checked: boolean, disabled?: boolean, onChange: (checked: boolean) => void}} props */
export function Toggle({ label, hint, checked, disabled, onChange }) {
  const id = useId();
  return html`<div class="toggle">
    <div><label for=${id}>${label}</label>${hint && html`<p class="hint" id="${id}-hint">${hint}</p>`}</div>
    <input id=${id} type="checkbox" role="switch" checked=${checked} disabled=${disabled}
      aria-describedby=${hint ? `${id}-hint` : undefined}
      onChange=${(/** @type {any} */ event) => onChange(event.target.checked)} />
  </div>`;
}

/**
 * A choice among a few. Each is a button, so moving the focus chooses nothing.
 * @template T
 * @param {{label: string, value: T, onChange: (value: T) => void, class?: string,
 *   options: {value: T, label: string, icon?: string, disabled?: boolean}[]}} props
 */
export function Segmented({ label, value, options, onChange, class: extra }) {
  return html`<div class=${classes("segmented", extra)} role="group" aria-label=${label}>
    ${options.map(
      (option) => html`<button type="button" aria-pressed=${option.value === value}
        disabled=${option.disabled} onClick=${() => onChange(option.value)}>
        ${option.icon && html`<${Icon} name=${option.icon} />`}<span>${option.label}</span>
      </button>`,
    )}
  </div>`;
}

const NOTICE_ICONS = {
  info: "info",
  success: "circle-check",
  warning: "triangle-alert",
  error: "circle-alert",
};

/** @param {{kind?: keyof NOTICE_ICONS, actions?: Children, onDismiss?: () => void, children: Children}} props */
export function Notice({ kind = "info", actions, onDismiss, children }) {
  return html`<div class="notice ${kind}" role=${kind === "error" ? "alert" : "status"}>
    <${Icon} name=${NOTICE_ICONS[kind]} />
    <div class="notice-text">${children}</div>
    ${actions}
    ${onDismiss && html`<${IconButton} small icon="x" label=${common("dismiss")} onClick=${onDismiss} />`}
  </div>`;
}

/** Shows nothing without an error. @param {{error: unknown, onRetry?: () => void}} props */
export function ErrorNotice({ error, onRetry }) {
  if (!error) return null;
  const retry = onRetry && html`<${Button} small onClick=${onRetry}>${common("retry")}<//>`;
  return html`<${Notice} kind="error" actions=${retry}>${describeError(error)}<//>`;
}

/** Fills a pane that has nothing to show. @param {{icon: string, title: string, text?: string, children?: Children}} props */
export function Empty({ icon, title, text, children }) {
  return html`<div class="empty">
    <span class="empty-icon"><${Icon} name=${icon} size=${22} /></span>
    <h2>${title}</h2>
    ${text && html`<p>${text}</p>`}
    ${children && html`<div class="row">${children}</div>`}
  </div>`;
}
