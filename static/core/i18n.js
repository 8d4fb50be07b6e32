import { storedOnDevice } from "./store.js";

/** A change takes effect when the page loads again. */
export const languageChoice = storedOnDevice("language", /** @type {"auto" | "en" | "zh"} */ ("auto"));

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
const isChinese = /^zh/i.test(languageChoice.value === "auto" ? preferred : languageChoice.value);

export const language = isChinese ? "zh-CN" : "en";
document.documentElement.lang = language;

/** @typedef {[english: string, chinese: string]} Translations */

/**
 * `{name}` takes a parameter, and `{count|file|files}` picks a word by one.
 * @param {Translations} translations @param {Record<string, unknown>} [params]
 */
export function translate(translations, params = {}) {
  return translations[isChinese ? 1 : 0].replace(/\{(\w+)(?:\|(.*?)\|(.*?))?\}/g, (_, name, one, many) => {
    if (one === undefined) return String(params[name] ?? "");
    return params[name] === 1 ? one : many;
  });
}

/**
 * Makes a module's `t`. The type checker refuses an unknown key and a missing translation.
 * @template {string} Key
 * @param {Record<Key, Translations>} table
 * @returns {(key: Key, params?: Record<string, unknown>) => string}
 */
export const strings = (table) => (key, params) => translate(table[key], params);

/** @type {Record<string, Translations>} */
const errorStrings = {
  "client/offline": ["The server cannot be reached.", "无法连接服务器。"],
  "client/unauthorized": ["That token is not valid.", "令牌无效。"],
  "session/not-found": ["This session no longer exists.", "此会话已不存在。"],
};

/** By error code. The error's details are parameters, and so is the server's own `{message}`. @param {Record<string, Translations>} table */
export const addErrorStrings = (table) => void Object.assign(errorStrings, table);

/** @type {Translations[]} */
const causeStrings = [];

/** @param {Translations[]} table */
export const addCauseStrings = (table) => void causeStrings.push(...table);

/** Translates those sentences of a text from the server that are known. @param {string} text @returns {string} */
export function describeCause(text) {
  if (!isChinese) return text;
  return text.replace(/.+?(\. |$)/gm, (sentence) => {
    for (const known of causeStrings) {
      const pattern = known[0].replace(/[.()]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>.{1,500}?)");
      const match = new RegExp(`^${pattern} ?$`).exec(sentence);
      if (match)
        return translate(known, { ...match.groups, cause: describeCause(match.groups?.cause ?? "") });
    }
    return sentence;
  });
}

/** An error, or its `{code, message, details}`, in the user's language. @param {any} error @returns {string} */
export function describeError(error) {
  const message = describeCause(String(error?.message ?? error));
  const known = errorStrings[`${error?.code}:${error?.details?.reason}`] ?? errorStrings[error?.code];
  if (!known) return message;
  const cause = error.details?.cause;
  return translate(known, { ...error.details, message, cause: cause && describeError(cause) });
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${["B", "KB", "MB", "GB"][power]}`;
}

/** @param {number} time @param {number} [now] */
export function formatAgo(time, now = Date.now()) {
  const minutes = Math.floor((now - time) / 60_000);
  if (minutes < 1) return translate(["now", "刚刚"]);
  if (minutes < 60) return translate(["{n} min ago", "{n} 分钟前"], { n: minutes });
  if (minutes < 1440) return translate(["{n} h ago", "{n} 小时前"], { n: Math.floor(minutes / 60) });
  return translate(["{n} {n|day|days} ago", "{n} 天前"], { n: Math.floor(minutes / 1440) });
}
