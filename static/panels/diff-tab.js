/** @import { Change, GitStatus, Place, Tab, Texts } from "./state.js" */
import { describeError } from "../core/i18n.js";
import { html } from "../core/preact.js";
import { call } from "../core/server.js";
import { storedOnDevice, useStore } from "../core/store.js";
import { Button, Empty, IconButton, Spinner } from "../ui/controls.js";
import { DiffCounts, DiffView } from "../ui/diff.js";
import { useLive } from "./live.js";
import { Selectable } from "./selection.js";
import { t } from "./strings.js";
import { Toolbar } from "./toolbar.js";

const prefersSplit = storedOnDevice("split-diff", false);

/** @param {{place: Place, tab: Tab, texts?: Texts, error?: unknown}} props */
export function DiffTab({ place, tab, texts, error }) {
  const split = useStore(prefersSplit);
  // Git may store LF where the worktree has CRLF, which would mark every line.
  const [oldText, newText] = [texts?.oldText, texts?.newText].map(
    (text) => text?.replaceAll("\r\n", "\n") ?? "",
  );
  const openFile = () => place.state.open({ path: tab.path });

  function body() {
    if (error) {
      return html`<${Empty} icon="file-diff" title=${t("noPreview")} text=${describeError(error)}>
        <${Button} small onClick=${openFile}>${t("openFile")}<//>
      <//>`;
    }
    if (!texts) return html`<div class="empty late"><${Spinner} /></div>`;
    if (oldText === newText)
      return html`<${Empty} icon="file-diff" title=${t("sameText")} text=${t("sameTextHint")} />`;
    const view = html`<${DiffView} path=${tab.path} ...${{ oldText, newText, split }} />`;
    // A diff from the chat may be an excerpt, whose numbers are not those of the file.
    if (!tab.change)
      return html`<div class="viewer-body" tabindex="0" role="group" aria-label=${t("fromChat")}>${view}</div>`;
    return html`<${Selectable} place=${place} tab=${tab} version=${`${split}${newText}`}>${view}<//>`;
  }

  return html`
    <${Toolbar} place=${place} path=${tab.path}>
      <span class="badge">${t(tab.change?.area ?? "fromChat")}</span>
      ${texts && html`<${DiffCounts} oldText=${oldText} newText=${newText} />`}
      <${IconButton} small icon="columns-2" label=${t("split")} aria-pressed=${split}
        onClick=${() => prefersSplit.set(!split)} />
      <${IconButton} small icon="file" label=${t("openFile")} onClick=${openFile} />
    <//>
    ${body()}`;
}

/** @param {{place: Place, tab: Tab & {change: Change}, status?: GitStatus}} props */
export function ChangeTab({ place, tab, status }) {
  const { sessionId } = place;
  const { path, oldPath } = tab.change;
  // Once it is added, an untracked file is compared with the index like any other.
  const area = tab.change.area === "staged" ? "staged" : "unstaged";
  const { value, error } = useLive(
    { workspaceFileScopeId: sessionId, path: tab.path },
    () => call("git/diff", { sessionId, path, area, oldPath }),
    status,
  );
  return html`<${DiffTab} place=${place} tab=${tab} texts=${value} error=${error} />`;
}
