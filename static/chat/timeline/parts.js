/**
 * What rows are made of besides text: folds, plans, files and pictures.
 *
 * @import { Children } from "../../core/preact.js"
 * @import { Block, ImageRef, Todo } from "../model/types.js"
 */
import { html, useMemo, useState } from "../../core/preact.js";
import { useCall } from "../../core/server.js";
import { Icon } from "../../ui/controls.js";
import { Dialog, showDialog } from "../../ui/dialog.js";
import { useSessionId } from "../context.js";
import { t } from "../strings.js";

const THUMBNAIL_SIZE = 220;
const STEP_ICONS = { pending: "circle", in_progress: "circle-dot", completed: "circle-check" };

/**
 * One line that unfolds. What is inside costs nothing until then.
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

/** @param {Todo[]} todos */
export const planProgress = (todos) =>
  t("planProgress", {
    done: todos.filter(({ status }) => status === "completed").length,
    count: todos.length,
  });

/** @param {{ todos: Todo[] }} props */
export function PlanSteps({ todos }) {
  return html`<ol class="chat-plan plain-list">
    ${todos.map(({ content, status }) => {
      const known = status in STEP_ICONS ? status : "pending";
      return html`<li class=${known}>
        <${Icon} name=${STEP_ICONS[known]} size=${15} /><span class="sr-only">${t(known)}: </span><span>${content}</span>
      </li>`;
    })}
  </ol>`;
}

/** @param {{ icon: string, name: string, children?: Children }} props */
export function Chip({ icon, name, children }) {
  return html`<span class="chat-chip">
    <${Icon} name=${icon} size=${14} /><span class="truncate" title=${name}>${name}</span>${children}
  </span>`;
}

/** @param {{ image: ImageRef }} props */
function Thumbnail({ image: { attachmentId, mediaType, width, height, name = t("image") } }) {
  const { value, error } = useCall("session/attachment", { sessionId: useSessionId(), attachmentId });
  const address = useMemo(() => value && `data:${mediaType};base64,${value.data}`, [value]);
  if (error) return html`<${Chip} icon="image" name=${name} />`;
  const picture = address && html`<img src=${address} alt=${name} />`;
  const enlarge = () =>
    showDialog(
      (close) =>
        html`<${Dialog} wide title=${name} onClose=${close}><div class="chat-picture">${picture}</div><//>`,
    );
  // Its size is fixed before it loads, so that nothing moves.
  const scale = Math.min(1, THUMBNAIL_SIZE / Math.max(width, height));
  return html`<button type="button" class="chat-thumbnail" aria-label=${t("enlarge", { name })} onClick=${enlarge}
    style=${{ width: `${width * scale}px`, height: `${height * scale}px` }}>${picture}</button>`;
}

/** @param {{ block: Block }} props */
export function OtherBlock({ block: { type, name, attachment } }) {
  if (type === "image" && attachment) return html`<${Thumbnail} image=${attachment} />`;
  if (type === "file") return html`<${Chip} icon="file" name=${attachment.name} />`;
  return html`<${Chip} icon="circle-question-mark" name=${t("unknownContent", { name: name ?? type })} />`;
}
