/** @import { Todo } from "../model/types.js" */
import { html } from "../../core/preact.js";
import { Icon } from "../../ui/controls.js";
import { t } from "../strings.js";

const ICONS = { pending: "circle", in_progress: "circle-dot", completed: "circle-check" };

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
      const known = status in ICONS ? status : "pending";
      return html`<li class=${known}>
        <${Icon} name=${ICONS[known]} size=${15} /><span class="sr-only">${t(known)}: </span><span>${content}</span>
      </li>`;
    })}
  </ol>`;
}
