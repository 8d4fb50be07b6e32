// Highlighting and diffing, off the page's thread: both can take long on text that an agent chose.

const MAX_HIGHLIGHTED_CHARACTERS = 500_000;
const DIFF_TIME_LIMIT_MS = 3000;

/** The library's spans may cross line ends; each line gets its own. @param {string} markup */
function splitLines(markup) {
  /** @type {string[]} */
  const open = [];
  return markup.split("\n").map((line) => {
    const reopened = open.join("");
    for (const [tag] of line.matchAll(/<span[^>]*>|<\/span>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return reopened + line + "</span>".repeat(open.length);
  });
}

const jobs = {
  /** @param {string} code @param {string} language */
  async highlight(code, language) {
    const { default: hljs } = await import("../vendor/highlight.js");
    if (code.length > MAX_HIGHLIGHTED_CHARACTERS || !hljs.getLanguage(language)) return null;
    return splitLines(hljs.highlight(code, { language, ignoreIllegals: true }).value);
  },

  /** @param {string} before @param {string} after */
  async diff(before, after) {
    const { default: library } = await import("../vendor/diff.js");
    const changes = library.diffLines(before, after, { timeout: DIFF_TIME_LIMIT_MS }) ?? [
      { value: before, removed: true, added: false },
      { value: after, removed: false, added: true },
    ];
    let oldLine = 0;
    let newLine = 0;
    return changes.flatMap(({ value, added, removed }) =>
      (value ? value.replace(/\n$/, "").split("\n") : []).map((text) => ({
        kind: added ? "added" : removed ? "removed" : "same",
        text,
        oldLine: added ? undefined : ++oldLine,
        newLine: removed ? undefined : ++newLine,
      })),
    );
  },
};

addEventListener("message", async ({ data: { id, job, first, second } }) => {
  postMessage({ id, result: await jobs[/** @type {keyof jobs} */ (job)](first, second) });
});
