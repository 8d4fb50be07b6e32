import { html, useState } from "../core/preact.js";
import { Icon } from "../ui/controls.js";
import { t } from "./strings.js";

/**
 * Lets an element take files that are dropped on it or pasted in it.
 * @param {string} sessionId
 */
export function useFileTarget(sessionId) {
  const [isOver, setOver] = useState(false);
  const upload = async (/** @type {File[]} */ files) =>
    (await import("../ui/uploads.js")).upload(sessionId, files);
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
      upload([...event.dataTransfer.files]);
    },
    onPaste(/** @type {ClipboardEvent} */ event) {
      const { files, types } = event.clipboardData ?? new DataTransfer();
      // Office programs put a picture of the copied text beside the text itself.
      const isRichText = types.includes("text/plain") && types.includes("text/html");
      if (!files.length || isRichText) return;
      event.preventDefault();
      upload([...files]);
    },
  };
  const cover = html`<div class="chat-drop" onDragLeave=${() => setOver(false)} onPointerMove=${() => setOver(false)}>
    <${Icon} name="paperclip" size=${22} />${t("dropFiles")}
  </div>`;
  return { handlers, cover: isOver && cover };
}
