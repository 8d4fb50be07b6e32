import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export * from "../vendor/hooks.js";
export { Component, createContext, Fragment, render } from "../vendor/preact.js";

/** @typedef {import("preact").ComponentChildren} Children */

export const html = /** @type {(strings: TemplateStringsArray, ...values: unknown[]) => Children} */ (
  htm.bind(h)
);

/** Joins class names, leaving out those that are switched off. @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");
