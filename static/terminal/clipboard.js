import { common, copyText } from "../ui/controls.js";
import { attempt, toast } from "../ui/toast.js";
import { t } from "./strings.js";

/** Pasted text stays text: a control character in it could end the paste and run the rest. @param {string} text */
export const asPasted = (text) =>
  text.replace(/\r?\n/g, "\r").replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, "");

/** @param {string} path */
export const shellQuoted = (path) =>
  /^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;

/**
 * OSC 52, with which tmux and full-screen agents copy a selection. It works by itself only right after
 * the user has done something in this terminal; otherwise the user is asked.
 * @param {import("../vendor/xterm.js").Terminal} term @param {() => boolean} hasControl
 */
export function letProgramsCopy(term, hasControl) {
  term.parser.registerOscHandler(52, (data) => {
    const text = decodeBase64(data.slice(data.indexOf(";") + 1));
    if (!text || !hasControl()) return true;
    const copy = () => copyText(text).then(() => toast(common("copied")));
    const offer = () =>
      toast(t("offersCopy"), { action: { label: common("copy"), run: () => attempt(copy) } });
    if (navigator.userActivation?.isActive && document.activeElement === term.textarea) copy().catch(offer);
    else offer();
    return true;
  });
}

/** @param {string} encoded */
function decodeBase64(encoded) {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)));
  } catch {
    return "";
  }
}
