import { html, useEffect, useState } from "../core/preact.js";
import { CopyButton } from "./controls.js";
import { loadStyle } from "./lazy.js";

await loadStyle("ui/code.css");

/** @type {Worker | undefined} */
let worker;
/** @type {Map<number, (result: any) => void>} */
const waiting = new Map();
let nextId = 0;

/** @param {"highlight" | "diff"} job @param {string} first @param {string} second @returns {Promise<any>} */
export function inWorker(job, first, second) {
  if (!worker) {
    worker = new Worker(new URL("./text-worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data: { id, result } }) => {
      waiting.get(id)?.(result);
      waiting.delete(id);
    };
  }
  const id = nextId++;
  worker.postMessage({ id, job, first, second });
  return new Promise((resolve) => waiting.set(id, resolve));
}

/** Null until the answer for these very inputs has come. @param {"highlight" | "diff"} job @param {string} first @param {string | null} second */
export function useWorker(job, first, second) {
  const [done, setDone] = useState({ first, second, result: null });
  useEffect(() => {
    if (second === null) return;
    let isWanted = true;
    inWorker(job, first, second).then((result) => isWanted && setDone({ first, second, result }));
    return () => {
      isWanted = false;
    };
  }, [job, first, second]);
  return done.first === first && done.second === second ? done.result : null;
}

/**
 * Safe markup for each line, or null where the language is unknown or the text too long.
 * @param {string} code @param {string} language A name or a file extension.
 * @returns {Promise<string[] | null>}
 */
export const highlight = (code, language) => inWorker("highlight", code, language);

/** The same as a hook. @param {string} code @param {string} [language] @returns {string[] | null} */
export const useHighlight = (code, language) => useWorker("highlight", code, language || null);

/** @param {string} path */
export const languageOf = (path) => path.toLowerCase().split(/[./]/).at(-1) ?? "";

/** A line's indentation as a CSS length, capped to leave a phone room for the rest. @param {string} line */
export const indentOf = (line) =>
  `${Math.min(
    12,
    line
      .slice(0, 12)
      .replaceAll("\t", "    ")
      .search(/[^ ]|$/),
  )}ch`;

/** @param {{code: string, language?: string}} props */
export function CodeBlock({ code, language }) {
  const lines = useHighlight(code, language);
  return html`<div class="code-block">
    <div class="code-header"><span>${language}</span><${CopyButton} text=${code} /></div>
    <pre tabindex="0">${
      lines
        ? html`<code key="marked" dangerouslySetInnerHTML=${{ __html: lines.join("\n") }} />`
        : html`<code>${code}</code>`
    }</pre>
  </div>`;
}
