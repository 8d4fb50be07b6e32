import { useEffect, useState } from "../core/preact.js";
import { follow } from "../core/server.js";

// A file that is being written all the time is read no more often than this.
const REST_MS = 300;

/**
 * Loads once a watch on the path is in place, and again after each change and reconnect.
 * The last value stays while the next one loads, so key the component by its path.
 * @template T
 * @param {{workspaceFileScopeId: string, path: string, root?: string}} watched
 * @param {() => Promise<T>} load
 * @param {unknown} [version] Loads again when this changes, too.
 * @returns {{value?: T, error?: any}}
 */
export function useLive(watched, load, version) {
  const [outcome, setOutcome] = useState({});
  useEffect(() => {
    let isWanted = true;
    let isLoading = false;
    let isStale = false;
    async function refresh() {
      isStale = true;
      if (isLoading) return;
      isLoading = true;
      while (isStale && isWanted) {
        isStale = false;
        const next = await load().then(
          (value) => ({ value }),
          (error) => (error.code === "client/offline" ? null : { error }),
        );
        if (isWanted && next) setOutcome(next);
        await new Promise((resolve) => setTimeout(resolve, REST_MS));
      }
      isLoading = false;
    }
    // What cannot be watched is still shown.
    const watch = follow("workspaceFiles/changes", watched, { onItem: refresh, onError: refresh });
    return () => {
      isWanted = false;
      watch.cancel();
    };
  }, [JSON.stringify(watched), version]);
  return outcome;
}
