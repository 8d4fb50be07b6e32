import { createContext, useContext } from "../core/preact.js";
import { projections } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { isRunning } from "./model/conversation.js";

export const SessionId = createContext("");

/** The session whose chat this component is part of. */
export const useSessionId = () => useContext(SessionId);

/** One of its projections; undefined until it is known. @param {string} key @returns {any} */
export function useValue(key) {
  const sessionId = useSessionId();
  return useStore(projections, (all) => all[sessionId]?.[key]);
}

export function useRunning() {
  const sessionId = useSessionId();
  return useStore(projections, (all) => isRunning(all[sessionId]));
}
