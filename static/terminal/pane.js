// The terminal side of a session: its tabs, the grid in use, the draft box and the soft keys.

import { isTouch } from "../core/device.js";
import { draftOf, terminalSize, useInsertTarget } from "../core/panes.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { call } from "../core/server.js";
import { useProjection } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { Button, Empty, IconButton } from "../ui/controls.js";
import { lazy, loadStyle } from "../ui/lazy.js";
import { attempt, toast } from "../ui/toast.js";
import { chooseAndUpload, UploadProgress, upload } from "../ui/uploads.js";
import { shellQuoted } from "./clipboard.js";
import { DraftBox, insertIntoDraft } from "./draft.js";
import { KeyBar } from "./key-bar.js";
import { showOptions } from "./options.js";
import { Screen, Standing } from "./screen.js";
import { t } from "./strings.js";
import { openShell, renameShell, Tabs } from "./tabs.js";

await Promise.all([loadStyle("vendor/xterm.css"), loadStyle("terminal/terminal.css")]);

/**
 * @typedef {import("./tabs.js").Tab} Tab
 * @typedef {import("./view.js").TerminalView} TerminalView
 */

const SearchBar = lazy(async () => (await import("./search.js")).SearchBar);

/** Undefined until they are known. @param {string} sessionId @param {boolean} shellsOnly @returns {Tab[] | undefined} */
function useTabs(sessionId, shellsOnly) {
  const mainId = useProjection(sessionId, "mainTerminal");
  /** @type {Tab[] | undefined} */
  const open = useProjection(sessionId, "terminals");
  // A switch unsets `mainTerminal` while that terminal may still be listed.
  const mainIds = useRef(new Set()).current.add(mainId);
  const main = shellsOnly ? undefined : open?.find(({ id }) => id === mainId);
  const shells = open?.filter(({ id }) => !mainIds.has(id));
  return main ? [{ ...main, isMain: true }, ...(shells ?? [])] : shells;
}

/** Until a switch has finished, the pane is inert and takes no focus. @param {TerminalView} view */
function focusWhenUsable(view) {
  const covered = view.viewport.closest("[inert]");
  if (!covered) return view.term.focus();
  const observer = new MutationObserver(() => view.term.focus());
  observer.observe(covered, { attributeFilter: ["inert"] });
  return () => observer.disconnect();
}

/** @param {{sessionId: string, onFirstScreen?: () => void, shellsOnly?: boolean, isBystander?: boolean}} props */
export function TerminalPane({ sessionId, onFirstScreen, shellsOnly = false, isBystander = false }) {
  const tabs = useTabs(sessionId, shellsOnly) ?? [];
  const [chosenId, choose] = useState("");
  const active = tabs.find(({ id }) => id === chosenId) ?? tabs[0];
  // A terminal is followed from when it is first shown.
  const shownIds = useRef(new Set()).current.add(active?.id);
  const [views, setViews] = useState(/** @type {Record<string, TerminalView | undefined>} */ ({}));
  const view = views[active?.id];
  const [isSearching, setSearching] = useState(false);
  const [isDropping, setDropping] = useState(false);
  const [isDrafting, setDrafting] = useState(false);
  const hasDraft = useStore(draftOf(sessionId), Boolean);
  const touch = useStore(isTouch);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const draftField = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const latest = useRef({ view, onFirstScreen, isBystander });
  latest.current = { view, onFirstScreen, isBystander };

  /** @param {string} text */
  const insert = async (text, { enter = false } = {}) => {
    const target = latest.current.view;
    if (draftField.current) return insertIntoDraft(sessionId, draftField.current, text);
    if (!target) return draftOf(sessionId).update((draft) => draft + text);
    if (!isTouch.value) target.term.focus();
    await target.submit(text, { enter });
  };
  /** @param {{path: string}} uploaded */
  const insertPath = ({ path }) => {
    if (root.current) attempt(() => insert(`${shellQuoted(path)} `));
    return Boolean(root.current);
  };
  const newShell = () => attempt(async () => choose(await openShell(sessionId)));

  useInsertTarget(sessionId, shellsOnly ? null : insert);
  // Also for the queue that a switch hands back.
  useLayoutEffect(() => void (hasDraft && !shellsOnly && setDrafting(true)), [hasDraft]);
  useEffect(() => void (shellsOnly && !tabs.length && newShell()), []);
  useEffect(() => view && focusWhenUsable(view), [view]);
  // As in a terminal window, `exit` closes a shell's tab; after a failure, its last words stay.
  useEffect(() => {
    if (!view || active.isMain) return;
    const close = () => attempt(() => call("terminal/close", { agentId: sessionId, id: active.id }));
    return view.attachment.info.subscribe((info) => info?.exitCode === 0 && close());
  }, [view]);

  const openDraft = () => {
    setDrafting(true);
    queueMicrotask(() => draftField.current?.focus()); // After the render, and still within the tap.
  };
  const toggleDraft = () => {
    if (!isDrafting) return openDraft();
    setDrafting(false);
    if (!touch) view?.term.focus();
  };
  const closeSearch = () => {
    setSearching(false);
    view?.term.clearSelection();
    view?.term.focus();
  };
  /** @param {(text: string) => void} toTerminal */
  const whereTyping = (toTerminal) => (/** @type {string} */ text) => {
    const field = draftField.current;
    if (field && field === document.activeElement) insertIntoDraft(sessionId, field, text);
    else toTerminal(text);
  };
  const pasteClipboard = async () => {
    try {
      whereTyping((text) => view?.paste(text))(await navigator.clipboard.readText());
    } catch {
      toast(t("pasteByHand"));
      openDraft();
    }
  };
  /** @param {DragEvent} event */
  const dragged = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDropping(event.type === "dragover");
    if (event.type === "drop") upload(sessionId, event.dataTransfer.files, insertPath);
  };

  /** @param {Tab} tab @returns {import("./view.js").Page} */
  const pageFor = (tab) => ({
    find: () => {
      setSearching(true);
      root.current?.querySelector(/** @type {"input"} */ (".terminal-search input"))?.focus();
    },
    leave: () => root.current?.querySelector(/** @type {"button"} */ ("[aria-current=true]"))?.focus(),
    upload: (files) => upload(sessionId, files, insertPath),
    fitted: (size) => shellsOnly || terminalSize.set(size),
    drewText: () => tab.isMain && latest.current.onFirstScreen?.(),
    isBystander: () => Boolean(tab.isMain) && latest.current.isBystander,
  });
  const screen = (/** @type {Tab} */ tab) => html`<${Screen} key=${tab.id} sessionId=${sessionId}
    terminalId=${tab.id} hidden=${tab !== active} page=${pageFor(tab)}
    onView=${(/** @type {TerminalView | undefined} */ made) => setViews((all) => ({ ...all, [tab.id]: made }))} />`;
  const rename = active && !active.isMain ? () => renameShell(sessionId, active) : undefined;

  return html`<div class="terminal-pane" ref=${root} onDragOver=${dragged} onDragLeave=${dragged} onDrop=${dragged}>
    <div class="terminal-toolbar">
      <${Tabs} sessionId=${sessionId} tabs=${tabs} active=${active} onChoose=${choose} onNew=${newShell} />
      <span class="grow" />
      ${view && html`<${Standing} view=${view} />`}
      <${IconButton} small icon="search" label=${t("find")} aria-pressed=${isSearching}
        onClick=${() => (isSearching ? closeSearch() : setSearching(true))} />
      <${IconButton} small class="for-input" icon="upload" label=${t("upload")} onClick=${() => chooseAndUpload(sessionId, insertPath)} />
      ${
        !shellsOnly &&
        html`<${IconButton} small class="for-input" icon="square-pen" label=${t("draft")} aria-pressed=${isDrafting} onClick=${toggleDraft} />`
      }
      <${IconButton} small icon="sliders-horizontal" label=${t("menu")} aria-haspopup="dialog"
        onClick=${(/** @type {any} */ event) => showOptions(event.currentTarget, rename)} />
    </div>
    <div class="terminal-stage">
      ${tabs.filter(({ id }) => shownIds.has(id)).map(screen)}
      ${
        shellsOnly &&
        !active &&
        html`<${Empty} icon="square-terminal" title=${t("noShells")}>
          <${Button} onClick=${newShell}>${t("newShell")}<//>
        <//>`
      }
      ${isSearching && view && html`<${SearchBar} view=${view} onClose=${closeSearch} />`}
      <div class="terminal-upload"><${UploadProgress} sessionId=${sessionId} /></div>
      ${isDropping && html`<div class="terminal-drop"><span>${t("drop")}</span></div>`}
    </div>
    ${isDrafting && html`<${DraftBox} sessionId=${sessionId} view=${view} fieldRef=${draftField} />`}
    ${
      touch &&
      html`<div class="terminal-key-slot">${
        view &&
        html`<${KeyBar} sessionId=${sessionId} view=${view} hasQuickMenu=${!shellsOnly}
          onPaste=${pasteClipboard} onText=${whereTyping((text) => view.press(text))} />`
      }</div>`
    }
  </div>`;
}
