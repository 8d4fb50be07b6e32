/**
 * The fields of a form that an agent asks for, read from its JSON Schema, and the answer made of their values.
 *
 * @typedef {{ value: string, label: string, description?: string }} Choice
 * @typedef {string | string[] | boolean | undefined} Value
 * @typedef {object} Field
 * @property {string} name
 * @property {"text" | "number" | "switch" | "one" | "many"} kind
 * @property {string} label
 * @property {boolean} required
 * @property {Choice[]} choices
 * @property {any} schema
 */

/** @type {Record<string, Field["kind"]>} */
const KINDS = { string: "text", number: "number", integer: "number", boolean: "switch", array: "many" };

/** A schema is the agent's, and may have anything where a list belongs. @param {unknown} value @returns {any[]} */
const listed = (value) => (Array.isArray(value) ? value : []);

/**
 * @param {any} form
 * @returns {Field[]}
 */
export function fieldsOf(form) {
  return Object.entries(form.properties ?? {}).map(([name, schema]) => {
    const choices = choicesOf(schema.items ?? schema);
    return {
      name,
      kind: schema.type !== "array" && choices.length ? "one" : KINDS[schema.type],
      label: String(schema.title ?? name),
      required: listed(form.required).includes(name),
      choices,
      schema,
    };
  });
}

/**
 * @param {any} schema
 * @returns {Choice[]}
 */
function choicesOf(schema) {
  /** @type {{ const: string, title?: string, description?: string }[]} */
  const options = [
    ...listed(schema.oneOf ?? schema.anyOf),
    ...listed(schema.enum).map((value) => ({ const: value })),
  ];
  return options.filter(Boolean).map(({ const: value, title, description }) => ({
    value,
    label: String(title ?? value),
    description,
  }));
}

/**
 * @param {Field[]} fields
 * @returns {Record<string, Value>}
 */
export function initialValues(fields) {
  return Object.fromEntries(
    fields.map(({ name, kind, schema }) => {
      const value = schema.default ?? undefined;
      if (kind === "switch") return [name, value ?? false];
      return [name, kind === "number" ? value?.toString() : value];
    }),
  );
}

/**
 * Fields that were left empty are left out.
 * @param {Field[]} fields
 * @param {Record<string, Value>} values
 */
export function answerOf(fields, values) {
  const filled = fields.filter(({ name }) => String(values[name] ?? "") !== "");
  return Object.fromEntries(
    filled.map(({ name, kind }) => [name, kind === "number" ? Number(values[name]) : values[name]]),
  );
}
