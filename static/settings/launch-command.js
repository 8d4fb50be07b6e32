// A launch config's command: as an argv list on the wire, and as the line that people type.

import { strings } from "../core/i18n.js";
import { useEffect } from "../core/preact.js";
import { useCall } from "../core/server.js";

const t = strings({
  unclosed: ["The command has a quote that is not closed.", "命令中有未闭合的引号。"],
  needsShell: [
    "The command runs without a shell, so {word} means nothing special. Quote it, or use sh -c '…'.",
    "命令不经过 Shell 执行，{word} 不会被解释。请加上引号，或使用 sh -c '…'。",
  ],
  typographic: [
    "The command has the typographic character {word}. Use its plain form, or put it inside plain quotes.",
    "命令中含有排版字符 {word}。请改用英文半角字符，或将其放入半角引号中。",
  ],
});

/**
 * @typedef {{supported: boolean, agentTitle: string | null, reason: string | null, argument: string | null,
 *   message: string | null, installed: boolean | null, connector: Record<string, any> | null,
 *   supportedAgents: {executable: string}[]}} HybridSupport
 * @typedef {{id: string, name: string, cmd: string[], mode: "terminal" | "hybrid" | "chat", envNames: string[],
 *   autoApprove: boolean, icon?: string, hybridSupport: HybridSupport}} Config
 */

const PIECE = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(.)/gs;

/** Splits by a shell's quoting rules, and refuses what only a shell could carry out. @param {string} line */
export function splitCommand(line) {
  /** @type {string[]} */
  const words = [];
  let isInWord = false;
  for (const [, gap, single, double, escaped, bare, stray] of line.matchAll(PIECE)) {
    if (stray) throw new Error(t("unclosed"));
    const special = bare && (/[|&;<>`]+|\$[\w{(]+/.exec(bare) ?? (!isInWord && /^~/.exec(bare)));
    if (special) throw new Error(t("needsShell", { word: special[0] }));
    // Phones put these in for quotes and double hyphens.
    const typographic = bare && /[“”‘’]|^[—–]/.exec(bare);
    if (typographic) throw new Error(t("typographic", { word: typographic[0] }));
    if (!gap) {
      const text = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare;
      words.push(isInWord ? words.pop() + text : text);
    }
    isInWord = !gap;
  }
  return words;
}

/** @param {string[]} argv */
export const joinCommand = (argv) =>
  argv
    .map((word) => (/^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");

/** The shell reads its start-up files and then becomes the command. */
const WRAPPER = ["-ic", 'exec -- "$@"', "webmux"];

/** @param {string[]} cmd @returns {{shell: string | null, argv: string[]}} */
export function unwrap(cmd) {
  const isWrapped =
    ["bash", "zsh"].includes(cmd[0]) && WRAPPER.every((word, index) => cmd[index + 1] === word);
  return isWrapped ? { shell: cmd[0], argv: cmd.slice(WRAPPER.length + 1) } : { shell: null, argv: cmd };
}

/** Never twice. @param {string | null} shell @param {string[]} argv */
export const wrap = (shell, argv) => (shell && !unwrap(argv).shell ? [shell, ...WRAPPER, ...argv] : argv);

const RECHECK_MS = 5000;

/** `launchConfigs/list`, asked again while a verdict is open or a connector may be about to be installed. */
export function useLaunchConfigs() {
  const listing = useCall("launchConfigs/list", {});
  useEffect(() => {
    const isOpen = (/** @type {Config} */ { mode, hybridSupport: { installed, connector } }) =>
      mode === "hybrid" && (installed === null || (installed && connector && !connector.installed));
    if (!listing.value?.items.some(isOpen)) return;
    const timer = setTimeout(listing.reload, RECHECK_MS);
    return () => clearTimeout(timer);
  }, [listing.value]);
  return listing;
}
