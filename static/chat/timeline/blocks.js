/**
 * What a message or a tool's result holds besides text.
 *
 * @import { Block, ImageRef } from "../model/types.js"
 */
import { html, useMemo } from "../../core/preact.js";
import { useCall } from "../../core/server.js";
import { Icon } from "../../ui/controls.js";
import { Dialog, showDialog } from "../../ui/dialog.js";
import { useSessionId } from "../context.js";
import { t } from "../strings.js";

const THUMBNAIL_SIZE = 220;

/** @param {{ icon: string, name: string, children?: import("../../core/preact.js").Children }} props */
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
