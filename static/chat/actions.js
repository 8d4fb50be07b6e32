import { call } from "../core/server.js";
import { attempt } from "../ui/toast.js";
import { useSessionId } from "./context.js";

/** Calls an endpoint for this session. Resolves to whether that worked; a failure is shown as a toast. */
export function useAction() {
  const sessionId = useSessionId();
  return async (/** @type {string} */ endpoint, args = {}) =>
    Boolean(await attempt(() => call(endpoint, { sessionId, ...args }).then(() => true)));
}
