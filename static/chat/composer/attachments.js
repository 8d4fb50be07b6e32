/** @import { Upload } from "../../ui/uploads.js" */
import { formatBytes } from "../../core/i18n.js";
import { attachmentsOf } from "../../core/panes.js";
import { html } from "../../core/preact.js";
import { useStore } from "../../core/store.js";
import { IconButton } from "../../ui/controls.js";
import { UploadProgress } from "../../ui/uploads.js";
import { useSessionId } from "../context.js";
import { t } from "../strings.js";
import { Chip } from "../timeline/parts.js";

/** The files that go with the next message, and the one that is on its way. */
export function Attachments() {
  const sessionId = useSessionId();
  const store = attachmentsOf(sessionId);
  const files = useStore(store);
  const remove = (/** @type {Upload} */ file) => store.update((all) => all.filter((other) => other !== file));
  const chip = (/** @type {Upload} */ file) => html`<li key=${file.receiptId}>
    <${Chip} icon=${file.file.type?.startsWith("image/") ? "image" : "file"} name=${file.name}>
      <span class="muted">${formatBytes(file.bytes)}</span>
      <${IconButton} small icon="x" label=${t("removeAttachment", file)} onClick=${() => remove(file)} />
    <//>
  </li>`;
  return html`${files.length > 0 && html`<ul class="chat-chips plain-list" aria-label=${t("attachments")}>${files.map(chip)}</ul>`}
    <${UploadProgress} sessionId=${sessionId} />`;
}
