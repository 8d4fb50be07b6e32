// Code and styles that the first screen does not need.

import { strings } from "../core/i18n.js";
import { html, useEffect, useErrorBoundary, useState } from "../core/preact.js";
import { baseUrl, link } from "../core/server.js";
import { perKey } from "../core/store.js";
import { Button, common, Empty, Spinner } from "./controls.js";

const t = strings({
  safe: ["Your sessions keep running on the server.", "会话仍在服务器上运行。"],
});

/** @param {object} attributes */
const addLink = (attributes) =>
  document.head.append(Object.assign(document.createElement("link"), attributes));

/** Takes a path from the root of the UI. A module awaits it at its top level. */
export const loadStyle = perKey(
  (path) =>
    new Promise((onload, reject) => {
      const onerror = () => reject(new TypeError(`Failed to load resource ${path} of a module`));
      addLink({ rel: "stylesheet", href: new URL(path, baseUrl), onload, onerror });
    }),
);

/**
 * Asks for all of a part's files at once. Its modules would find them one after another, a round trip each.
 * @param {string} list Paths from the root of the UI, with white space between them.
 */
export function fetchTogether(list) {
  const paths = list.split(/\s+/);
  for (const path of paths.filter((path) => path.endsWith(".js"))) {
    // A browser has six connections, and the page's calls must not wait behind these.
    addLink({ rel: "modulepreload", fetchPriority: "low", href: new URL(path, baseUrl) });
  }
  return Promise.all(paths.filter((path) => path.endsWith(".css")).map(loadStyle));
}

let hasBeenOffline = false;
link.subscribe((state) => {
  hasBeenOffline ||= state === "offline";
});

const Loading = () => html`<div class="empty late"><${Spinner} /></div>`;

/**
 * A component that loads at first use, or on `preload()`. Its failure leaves the rest of the page working.
 * @param {() => Promise<Function>} load
 * @param {Function | null} Placeholder
 */
export function lazy(load, Placeholder = Loading) {
  /** @type {Function | undefined} */
  let loaded;
  let hasPreloadFailed = false;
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
          // An outage that is over cut the preloading short.
          if (hasPreloadFailed && hasBeenOffline && link.value === "online") return location.reload();
          reportError(error);
          setFailed(true);
        },
      );
    }, []);
    useEffect(() => {
      // Some browsers remember a failed import until the page loads again.
      if (hasFailed) return link.subscribe((state) => state === "online" && location.reload());
    }, [hasFailed]);
    if (hasFailed || crash) {
      return html`<${Empty} icon="triangle-alert" title=${common("partFailed")} text=${t("safe")}>
        <${Button} onClick=${() => location.reload()}>${common("reload")}<//>
      <//>`;
    }
    return loaded ? html`<${loaded} ...${props} />` : Placeholder && html`<${Placeholder} />`;
  }
  const preload = () =>
    loadOnce().catch(() => {
      hasPreloadFailed = true;
    });
  return Object.assign(Lazy, { preload });
}
