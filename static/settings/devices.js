import { unsubscribeFromPush } from "../app/push.js";
import { themeChoice } from "../core/device.js";
import { languageChoice } from "../core/i18n.js";
import { html, useState } from "../core/preact.js";
import { baseUrl, serverInfo, token } from "../core/server.js";
import { useStore } from "../core/store.js";
import { Button, CopyButton, Field, Notice, Segmented } from "../ui/controls.js";
import { lazy } from "../ui/lazy.js";
import { attempt } from "../ui/toast.js";
import { Section } from "./parts.js";
import { t } from "./strings.js";

/** @param {Element | null} element */
const reveal = (element) => void requestAnimationFrame(() => element?.scrollIntoView({ block: "nearest" }));

const QrCode = lazy(async () => {
  const { encode } = await import("../vendor/qr.js");
  return (/** @type {{text: string}} */ { text }) => {
    const { size, data } = encode(text, { ecc: "M", border: 4 });
    const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
    return html`<svg class="qr-code" ref=${reveal} role="img" aria-label=${t("code")} viewBox="0 0 ${size} ${size}">
      <path d=${squares.join("")} />
    </svg>`;
  };
});

/** @param {string} address */
function signInLink(address) {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return null;
  const url = new URL(address);
  url.pathname = url.pathname.replace(/\/?$/, "/");
  url.hash = token.value && `token=${encodeURIComponent(token.value)}`;
  return url;
}

function OpenOnPhone() {
  const [address, setAddress] = useState(baseUrl.href);
  const [isShown, setShown] = useState(false);
  const url = signInLink(address.trim());
  const isLoopback = url && /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  return html`<${Section} title=${t("phone")} intro=${t("phoneIntro")}>
    <${Field} label=${t("address")} hint=${!url && t("badAddress")}>
      <input class="input mono" type="url" maxlength="500" value=${address}
        onInput=${(/** @type {any} */ event) => setAddress(event.target.value)} />
    <//>
    ${isLoopback && html`<${Notice} kind="warning">${t("loopback")}<//>`}
    <div class="row">
      <${Button} icon="qr-code" disabled=${!url} onClick=${() => setShown(!isShown)}>
        ${t(isShown ? "hideCode" : "showCode")}
      <//>
      ${url && html`<${CopyButton} text=${url.href} label=${t("copyLink")} />`}
    </div>
    ${isShown && url && html`<${QrCode} text=${url.href} />`}
  <//>`;
}

/** @param {typeof languageChoice.value} choice */
function changeLanguage(choice) {
  languageChoice.set(choice);
  location.reload();
}

async function signOut() {
  await attempt(unsubscribeFromPush);
  token.set("");
}

export function Devices() {
  const automatic = { value: "auto", label: t("automatic") };
  const themes = [automatic, { value: "light", label: t("light") }, { value: "dark", label: t("dark") }];
  const languages = [automatic, { value: "en", label: "English" }, { value: "zh", label: "简体中文" }];
  const choice = (/** @type {string} */ label, /** @type {object} */ props) =>
    html`<div class="settings-choice"><span>${label}</span><${Segmented} label=${label} ...${props} /></div>`;
  return html`
    <${Section} title=${t("thisDevice")}
      action=${token.value && html`<${Button} icon="log-out" onClick=${signOut}>${t("signOut")}<//>`}>
      ${choice(t("theme"), { options: themes, value: useStore(themeChoice), onChange: themeChoice.set.bind(themeChoice) })}
      ${choice(t("language"), { options: languages, value: languageChoice.value, onChange: changeLanguage })}
    <//>
    <${OpenOnPhone} />
    <p class="hint">webmux ${useStore(serverInfo).version}</p>`;
}
