import { Component, html } from "../core/preact.js";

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
