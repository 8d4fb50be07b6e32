/** @import { Upload } from "../../ui/uploads.js" */
import { formatBytes } from "../../core/i18n.js";
import { html, useState } from "../../core/preact.js";
import { useStore } from "../../core/store.js";
import { Icon, IconButton } from "../../ui/controls.js";
import { attachmentsOf, UploadProgress, upload } from "../../ui/uploads.js";
import { useSessionId } from "../context.js";
import { t } from "../strings.js";
import { Chip } from "../timeline/blocks.js";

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

/**
 * Lets an element take files that are dropped on it or pasted in it.
 * @param {string} sessionId
 */
export function useFileTarget(sessionId) {
  const [isOver, setOver] = useState(false);
  const handlers = {
    onDragOver(/** @type {DragEvent} */ event) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(true);
    },
    onDrop(/** @type {DragEvent} */ event) {
      setOver(false);
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      upload(sessionId, event.dataTransfer.files);
    },
    onPaste(/** @type {ClipboardEvent} */ event) {
      const { files, types } = event.clipboardData ?? new DataTransfer();
      // Office programs put a picture of the copied text beside the text itself.
      const isRichText = types.includes("text/plain") && types.includes("text/html");
      if (!files.length || isRichText) return;
      event.preventDefault();
      upload(sessionId, files);
    },
  };
  const cover = html`<div class="chat-drop" onDragLeave=${() => setOver(false)} onPointerMove=${() => setOver(false)}>
    <${Icon} name="paperclip" size=${22} />${t("dropFiles")}
  </div>`;
  return { handlers, cover: isOver && cover };
}
