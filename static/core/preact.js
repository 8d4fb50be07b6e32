import htm from "../vendor/htm.js";
import { Component, h } from "../vendor/preact.js";

export * from "../vendor/hooks.js";
export { Component, createContext, Fragment, h, render } from "../vendor/preact.js";

/** @typedef {import("preact").ComponentChildren} Children */

export const html = /** @type {(strings: TemplateStringsArray, ...values: unknown[]) => Children} */ (
  htm.bind(h)
);

/** Joins class names, leaving out those that are switched off. @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/**
 * A component that renders again only when one of its props is another object.
 * @template {Record<string, unknown>} Props
 * @param {(props: Props) => unknown} View
 */
export function memo(View) {
  return class extends Component {
    /** @param {Props} next */
    shouldComponentUpdate(next) {
      return Object.entries(next).some(([name, value]) => value !== this.props[name]);
    }

    render() {
      return html`<${View} ...${this.props} />`;
    }
  };
}
