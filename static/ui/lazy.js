// Code and styles that the first screen does not need.

import { strings } from "../core/i18n.js";
import { html, useEffect, useErrorBoundary, useState } from "../core/preact.js";
import { baseUrl, link } from "../core/server.js";
import { perKey } from "../core/store.js";
import { Button, common, Empty, Spinner } from "./controls.js";

const t = strings({
  safe: ["Your sessions keep running on the server.", "会话仍在服务器上运行。"],
});

/** Takes a path from the root of the UI. A module awaits it at its top level. */
export const loadStyle = perKey(
  (path) =>
    new Promise((onload, reject) => {
      const onerror = () => reject(new TypeError(`Failed to load resource ${path} of a module`));
      const attributes = { rel: "stylesheet", href: new URL(path, baseUrl), onload, onerror };
      document.head.append(Object.assign(document.createElement("link"), attributes));
    }),
);

/**
 * A component that loads at first use, or on `preload()`. Its failure leaves the rest of the page working.
 * @param {() => Promise<Function>} load
 */
export function lazy(load) {
  /** @type {Function | undefined} */
  let loaded;
  const loadOnce = async () => {
    loaded ??= await load();
  };
  /** @param {object} props */
  function Lazy(props) {
    const [, setOutcome] = useState("");
    const [hasFailed, setFailed] = useState(false);
    const [crash] = useErrorBoundary(reportError);
    useEffect(() => {
      if (loaded) return setOutcome("loaded");
      loadOnce().then(
        () => setOutcome("loaded"),
        (error) => {
          reportError(error);
          setFailed(true);
        },
      );
    }, []);
    useEffect(() => {
      // Browsers remember a failed import until the page loads again.
      if (hasFailed) return link.subscribe((state) => state === "online" && location.reload());
    }, [hasFailed]);
    if (hasFailed || crash) {
      return html`<${Empty} icon="triangle-alert" title=${common("partFailed")} text=${t("safe")}>
        <${Button} onClick=${() => location.reload()}>${common("reload")}<//>
      <//>`;
    }
    return loaded ? html`<${loaded} ...${props} />` : html`<div class="empty late"><${Spinner} /></div>`;
  }
  // A failure shows when the component is mounted.
  return Object.assign(Lazy, { preload: () => loadOnce().catch(() => {}) });
}
