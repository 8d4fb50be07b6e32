/** @import { Place } from "./state.js" */
import { html } from "../core/preact.js";
import { shortPath } from "../core/sessions.js";
import { IconButton } from "../ui/controls.js";
import { relative } from "./paths.js";
import { insertReference } from "./selection.js";
import { t } from "./strings.js";

/** @param {{place: Place, path: string, children: unknown}} props */
export function Toolbar({ place, path, children }) {
  const shown = shortPath(relative(path, place.roots.temp, place.roots.worktree));
  return html`<div class="viewer-toolbar">
    <span class="viewer-path truncate" title=${path}><bdi>${shown}</bdi></span>
    ${children}
    <${IconButton} small icon="corner-down-left" label=${t("insertPath")}
      onClick=${() => insertReference(place, path)} />
  </div>`;
}
