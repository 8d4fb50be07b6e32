/**
 * Markdown from agents and files, which nobody has vouched for. Its HTML is shown as text, DOMPurify keeps only a
 * few tags, and elements are then made anew with only the attributes named here. An image becomes a link.
 *
 * @import { Children } from "../core/preact.js"
 * @import { Piece } from "./model/segments.js"
 */
import { classes, createContext, h, html, memo, useContext, useMemo } from "../core/preact.js";
import { CodeBlock, useHighlight } from "../ui/code.js";
import { CopyButton, Icon } from "../ui/controls.js";
import { loadStyle } from "../ui/lazy.js";
import { Marked } from "../vendor/marked.js";
import DOMPurify from "../vendor/purify.js";
import { linkDefinitions, piecesOf, splitMarkdown } from "./model/segments.js";
import { t } from "./strings.js";

await loadStyle("chat/markdown.css");

const TAGS = "p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li input pre code em strong del kbd sub sup a img";
const TABLE_TAGS = "table thead tbody tr th td";
const HARMLESS_HTML = /^<\/?(?:br|kbd|sub|sup) ?\/?>$/i;
/** The parser's largest patterns are slow to compile, so each waits for a text that may need it. */
const SIGNS = {
  blockquote: /^ {0,3}>/,
  html: /^ {0,3}</,
  lheading: /[^\n]\n {0,3}[=-]+[ \t]*(?:\n|$)/,
  table: /^[^\n]*\n[ \t|:]*-/,
};

DOMPurify.setConfig({
  ALLOWED_TAGS: `${TAGS} ${TABLE_TAGS}`.split(" "),
  ALLOWED_ATTR: ["href", "src", "alt", "start", "align", "checked", "class"],
  RETURN_DOM_FRAGMENT: true,
});

/** @param {string} text */
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

const marked = new Marked({
  // `false` leaves the text to the parser's own rule, and `undefined` is no match.
  tokenizer: Object.fromEntries(
    Object.entries(SIGNS).map(([rule, sign]) => [
      rule,
      (/** @type {string} */ text) => (sign.test(text) ? false : undefined),
    ]),
  ),
  renderer: {
    html({ text, block }) {
      if (HARMLESS_HTML.test(text)) return text;
      return block ? `<p>${escaped(text)}</p>` : escaped(text);
    },
    // After a tag such as `<code>`, marked would pass text on as it is.
    text: (token) => "escaped" in token && token.escaped === true && escaped(token.text),
  },
});

/** What a link to a file does. Without it, such a link is plain text. */
export const OpenPath = createContext(
  /** @type {((target: { path: string, line?: number }) => void) | null} */ (null),
);

/** @param {{ address: string, children: Children }} props */
function Link({ address, children }) {
  const openPath = useContext(OpenPath);
  if (/^(https?:\/\/|mailto:)/i.test(address)) {
    return html`<a href=${address} title=${address} target="_blank" rel="noopener noreferrer">${children}</a>`;
  }
  const [, path, line] = /^(?!\/\/)([^:#?]+)(?:(?::|#L)(\d+).*)?$/.exec(address) ?? [];
  if (!path || !openPath) return children;
  const decoded =
    new URLSearchParams(`path=${path.replace(/[+&]/g, encodeURIComponent)}`).get("path") ?? path;
  const open = () => openPath({ path: decoded, line: Number(line) || undefined });
  return html`<button type="button" class="markdown-path" title=${decoded} onClick=${open}>${children}</button>`;
}

/**
 * @param {Node} node
 * @returns {Children}
 */
function rebuilt(node) {
  if (!(node instanceof Element)) return node.textContent;
  const tag = node.localName;
  const attribute = (/** @type {string} */ name) => node.getAttribute(name) ?? undefined;
  if (tag === "pre") {
    const language = /language-(\S+)/.exec(node.firstElementChild?.className ?? "")?.[1];
    return html`<${CodeBlock} code=${node.textContent?.replace(/\n$/, "")} language=${language} />`;
  }
  if (tag === "input") {
    const isDone = node.hasAttribute("checked");
    return html`<${Icon} name=${isDone ? "circle-check" : "circle"} size=${14} class="markdown-task" />
      <span class="sr-only">${t(isDone ? "completed" : "pending")}</span>`;
  }
  if (tag === "img") {
    const label = html`<${Icon} name="image" size=${14} /> ${attribute("alt") || t("image")}`;
    return node.closest("a") ? label : html`<${Link} address=${attribute("src") ?? ""}>${label}<//>`;
  }
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(rebuilt(child));
  if (tag === "a") return html`<${Link} address=${attribute("href") ?? ""}>${children}<//>`;
  if (tag === "table") return html`<div class="markdown-table" tabindex="0"><table>${children}</table></div>`;
  // The page's own headings come first in its outline.
  if (/^h\d$/.test(tag)) return h(tag, { "aria-level": Number(tag[1]) + 2 }, children);
  // No template: this runs for each element of a growing block, in each frame.
  const attributes = node.hasAttributes() ? { start: attribute("start"), align: attribute("align") } : null;
  return h(tag, attributes, children.length === 1 ? children[0] : children);
}

/** @param {string} source */
function blocksOf(source) {
  try {
    const fragment = /** @type {any} */ (DOMPurify.sanitize(marked.parse(source, { async: false })));
    return [...fragment.children].map(rebuilt);
  } catch {
    // Thousands of nested quotes or lists overflow the stack.
    return [html`<p>${source}</p>`];
  }
}

const SAMPLES = [
  "# a",
  "b **c** *d* `e`",
  "[f](g) h",
  "- a\n- b\n\n1. c",
  "| a |\n|---|\n| b |",
  "a\n===",
  "> a",
];
/** A pattern is compiled once more at its second use. */
const unparsedSamples = [...SAMPLES, ...SAMPLES];

/**
 * The parser's patterns are compiled at first use, which would otherwise hold up the first messages, or typing.
 * @param {(step: () => void) => unknown} schedule
 */
export async function warmUpParser(schedule) {
  while (unparsedSamples.length) {
    await new Promise((resolve) => schedule(() => resolve(blocksOf(unparsedSamples.shift() ?? ""))));
  }
}

const Prose = memo((/** @type {{ source: string, live?: boolean }} */ { source, live }) => {
  const blocks = blocksOf(source);
  // The growing block is made anew, since its old elements would jump about as a table or a line reflows.
  const keyOf = (/** @type {number} */ index) =>
    live && index === blocks.length - 1 ? `live ${source.length}` : index;
  return blocks.map((block, index) => html`<div key=${keyOf(index)} class="markdown-block">${block}</div>`);
});

/** @param {{ piece: Piece & { kind: "code" }, live?: boolean }} props */
function Code({ piece: { source, language, closed, whole, continued, continues }, live }) {
  const lines = useHighlight(source, live && !closed ? "" : language);
  return html`<div class=${classes("markdown-block code-block", continued && "continued", continues && "continues")}>
    ${whole !== undefined && html`<div class="code-header"><span>${language}</span><${CopyButton} text=${whole} /></div>`}
    <pre tabindex="0">${
      lines
        ? html`<code key="marked" dangerouslySetInnerHTML=${{ __html: `${lines.join("\n")}\n` }} />`
        : html`<code>${`${source}\n`}</code>`
    }</pre>
  </div>`;
}

/** One piece of a text, inside an element of class `markdown`. @param {{ piece: Piece, definitions: string, live?: boolean }} props */
export function MarkdownPiece({ piece, definitions, live }) {
  if (piece.kind === "code") return html`<${Code} piece=${piece} live=${live} />`;
  return html`<${Prose} source=${definitions ? `${definitions}\n\n${piece.source}` : piece.source} live=${live} />`;
}

/** @param {{ text: string, live?: boolean }} props `live` while the text still grows. */
export function Markdown({ text, live }) {
  const pieces = useMemo(() => {
    const definitions = linkDefinitions(text);
    return splitMarkdown(text)
      .segments.flatMap(piecesOf)
      .map((piece, index, { length }) => {
        return html`<${MarkdownPiece} piece=${piece} definitions=${definitions} live=${live && index === length - 1} />`;
      });
  }, [text, live]);
  return html`<div class="markdown">${pieces}</div>`;
}
