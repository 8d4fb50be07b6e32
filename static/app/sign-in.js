import { strings } from "../core/i18n.js";
import { html, useEffect, useRef, useState } from "../core/preact.js";
import { baseUrl, link, token, tokenIn } from "../core/server.js";
import { Button, ErrorNotice, Field } from "../ui/controls.js";
import { Rpc, refusal } from "../wire/rpc.js";

const t = strings({
  title: ["Sign in to webmux", "登录 webmux"],
  token: ["Access token", "访问令牌"],
  before: ["Paste the token or the whole link. On the server, ", "粘贴令牌或完整链接。在服务器上运行 "],
  after: [" shows it.", " 即可查看令牌。"],
  submit: ["Sign in", "登录"],
});

const wrongToken = () => refusal(401, "");

/** @param {string} typed */
async function signIn(typed) {
  const candidate = tokenIn(typed) ?? typed;
  if (!/^[ -~]+$/.test(candidate)) throw wrongToken(); // No header could carry it.
  await new Rpc(
    baseUrl,
    () => candidate,
    () => {},
  ).call("server/info", {});
  token.set(candidate);
  link.set("connecting");
}

export function SignIn() {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState(/** @type {unknown} */ (token.value ? wrongToken() : null));
  useEffect(() => input.current?.focus(), []);
  const submitted = async (/** @type {Event} */ event) => {
    event.preventDefault();
    setBusy(true);
    setError(null);
    await signIn(input.current?.value.trim() ?? "").catch(setError);
    setBusy(false);
  };
  return html`<form class="sign-in stack" onSubmit=${submitted}>
    <img src="icons/icon.svg" width="48" height="48" alt="" />
    <h1>${t("title")}</h1>
    <input hidden autocomplete="username" value="webmux" />
    <${Field} label=${t("token")} hint=${html`${t("before")}<code>webmux token</code>${t("after")}`}>
      <input ref=${input} class="input" type="password" autocomplete="current-password" required />
    <//>
    <${ErrorNotice} error=${error} />
    <${Button} type="submit" kind="primary" busy=${busy}>${t("submit")}<//>
  </form>`;
}
