import { language } from "../../core/i18n.js";
import { classes, html, useState } from "../../core/preact.js";
import { Popover } from "../../ui/menu.js";
import { useValue } from "../context.js";
import { t } from "../strings.js";

const NEARLY_FULL_PERCENT = 85;

/** @typedef {{ used: number, size: number, cost?: { amount: number, currency: string } }} Usage */

/** @param {NonNullable<Usage["cost"]>} cost */
function formatCost({ amount, currency }) {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 };
  if (!/^[A-Z]{3}$/.test(currency)) return `${amount.toLocaleString(language, digits)} ${currency}`;
  return amount.toLocaleString(language, { style: "currency", currency, ...digits });
}

/** @param {{ usage: Usage, percent: number }} props */
function UsageFigures({ usage: { used, size, cost }, percent }) {
  const figures = [
    [t("used"), `${used.toLocaleString(language)} (${percent}%)`],
    [t("contextWindow"), size.toLocaleString(language)],
    [t("remaining"), Math.max(0, size - used).toLocaleString(language)],
    ...(cost ? [[t("cost"), formatCost(cost)]] : []),
  ];
  return html`<div class="chat-meter" aria-hidden="true"><div style=${{ width: `${percent}%` }} /></div>
    <dl>${figures.map(([name, figure]) => html`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>`;
}

export function UsageRing() {
  const reported = useValue("usage");
  /** @type {Usage | undefined} */
  const usage = reported?.size ? reported : undefined;
  const [anchor, setAnchor] = useState(/** @type {Element | null} */ (null));
  const percent = usage ? Math.min(100, Math.round((100 * usage.used) / usage.size)) : 0;
  const label = usage ? t("contextUsed", { percent }) : t("usage");
  const fullness = percent >= NEARLY_FULL_PERCENT && "nearly-full";
  return html`<button type="button" class=${classes("icon-button chat-ring", fullness)} aria-label=${label} title=${label}
      aria-haspopup="dialog" onClick=${(/** @type {any} */ event) => setAnchor(event.currentTarget)}>
      <svg width="20" height="20" viewBox="0 0 20 20" aria-hidden="true">
        <circle cx="10" cy="10" r="8" />
        ${usage && html`<circle cx="10" cy="10" r="8" pathLength="100" stroke-dasharray="${percent} 100" />`}
      </svg>
    </button>
    ${
      anchor &&
      html`<${Popover} anchor=${anchor} label=${t("usage")} onClose=${() => setAnchor(null)}>
        <div class=${classes("chat-popover", fullness)}>
          <h2 tabindex="-1">${t("usage")}</h2>
          ${usage ? html`<${UsageFigures} usage=${usage} percent=${percent} />` : html`<p class="hint">${t("noUsage")}</p>`}
        </div>
      <//>`
    }`;
}
