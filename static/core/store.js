import { useLayoutEffect, useReducer, useRef } from "./preact.js";

/** One observable value. It is replaced, never changed in place. @template T */
export class Store {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (Object.is(value, this.value)) return;
    this.value = value;
    for (const listener of [...this.#listeners]) listener(value);
  }

  /** @param {(value: T) => T} change */
  update(change) {
    this.set(change(this.value));
  }

  /** Returns the function that ends the subscription. @param {(value: T) => void} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/**
 * Renders again when the selected part of the store changes.
 * @template T
 * @template [S=T]
 * @param {Store<T>} store @param {(value: T) => S} [select]
 * @returns {S}
 */
export function useStore(store, select = (value) => /** @type {any} */ (value)) {
  const [, renderAgain] = useReducer((/** @type {number} */ count) => count + 1, 0);
  const selected = select(store.value);
  const shown = useRef({ select, selected });
  shown.current = { select, selected };
  useLayoutEffect(() => {
    const compare = () => {
      if (!Object.is(shown.current.select(store.value), shown.current.selected)) renderAgain(undefined);
    };
    compare();
    return store.subscribe(compare);
  }, [store]);
  return selected;
}

/** One value per key, made at first use. @template V @param {(key: string) => V} make */
export function perKey(make) {
  /** @type {Map<string, V>} */
  const made = new Map();
  return (/** @type {string} */ key) => {
    if (!made.has(key)) made.set(key, make(key));
    return /** @type {V} */ (made.get(key));
  };
}

// Servers under different sub-paths of one host share the browser's storage.
const PREFIX = `webmux:1:${new URL("..", import.meta.url).pathname}:`;

/** A store that this browser remembers and its tabs share. @template T @param {string} name @param {T} initial */
export function storedOnDevice(name, initial) {
  const key = PREFIX + name;
  /** @returns {T} */
  const read = () => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  };
  const store = new Store(read());
  // Writing another tab's change back could overwrite its next one.
  let isFromOtherTab = false;
  store.subscribe((value) => {
    if (isFromOtherTab) return;
    try {
      if (value === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      // Storage is full or switched off: the value lasts as long as the page.
    }
  });
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    isFromOtherTab = true;
    store.set(read());
    isFromOtherTab = false;
  });
  return store;
}
