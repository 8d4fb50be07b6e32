import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/preact.js";
import { follow } from "../core/server.js";
import { CopyButton, ErrorNotice } from "../ui/controls.js";
import { t } from "./strings.js";

const MAX_CHARACTERS = 100_000;
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;

/** Without escape sequences, and with only the last state of a line that redraws itself. @param {string} raw */
function readable(raw) {
  const lines = raw.replace(ESCAPES, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/** @param {{sessionId: string, job: import("./jobs.js").Job}} props */
export function JobOutput({ sessionId, job }) {
  const [output, setOutput] = useState(/** @type {{raw: string, isCut: boolean} | null} */ (null));
  const [error, setError] = useState(/** @type {unknown} */ (null));
  useEffect(() => {
    let [from, raw, isCut] = [0, "", false];
    const onItem = (/** @type {any} */ item) => {
      if (item.type === "output") {
        raw = (item.lossy ? "" : raw) + item.chunks.map((/** @type {any} */ chunk) => chunk.text).join("");
        isCut ||= item.lossy || raw.length > MAX_CHARACTERS;
        [from, raw] = [item.next, raw.slice(-MAX_CHARACTERS)];
      }
      if (item.type !== "opened" || !item.job.output.total) setOutput({ raw, isCut });
    };
    return follow("job/follow", () => ({ sessionId, jobId: job.id, from }), { onItem, onError: setError })
      .cancel;
  }, [job.id]);

  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (box.current && isAtEnd.current) box.current.scrollTop = box.current.scrollHeight;
  }, [output]);
  const onScroll = (/** @type {any} */ { target }) => {
    isAtEnd.current = target.scrollHeight - target.scrollTop - target.clientHeight < 8;
  };

  if (error) return html`<${ErrorNotice} error=${error} />`;
  if (!output) return null;
  const text = readable(output.raw);
  if (!text) return html`<p class="job-output hint">${t(job.finishedAt ? "noOutput" : "noOutputYet")}</p>`;
  return html`<div class="job-output">
    <pre ref=${box} tabindex="0" role="group" aria-label=${t("outputOf", job)} onScroll=${onScroll}>${
      output.isCut && html`<span class="muted">${`${t("dropped")}\n`}</span>`
    }${text}</pre>
    <${CopyButton} text=${text} />
  </div>`;
}
