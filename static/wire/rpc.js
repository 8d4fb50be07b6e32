// Unary calls of the wire. Nothing in this folder touches the DOM.

export class WireError extends Error {
  /** @param {{code: string, message: string, details?: Record<string, any>}} error */
  constructor({ code, message, details = {} }) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export const offline = () => new WireError({ code: "client/offline", message: "The server did not answer" });

/** The error that an HTTP status stands for. @param {number} status @param {string} body */
export function refusal(status, body) {
  if (status === 401) return new WireError({ code: "client/unauthorized", message: "unauthorized" });
  if (body.startsWith('{"error":{')) return new WireError(JSON.parse(body).error);
  // A reverse proxy answers these while the server is away.
  if ([502, 503, 504].includes(status)) return offline();
  const text = body.trimStart().startsWith("<") ? "" : body.slice(0, 200);
  return new WireError({
    code: "client/http",
    message: `HTTP ${status} ${text}`.trim(),
    details: { status },
  });
}

export class Rpc {
  #nextId = 1;

  /** @param {URL} base @param {() => string} token @param {() => void} onUnauthorized */
  constructor(base, token, onUnauthorized) {
    this.base = base;
    this.token = token;
    this.onUnauthorized = onUnauthorized;
  }

  /** @param {string} path @param {Record<string, string>} [query] */
  url(path, query = {}) {
    const url = new URL(`api/${path}`, this.base);
    url.search = new URLSearchParams(query).toString();
    return url;
  }

  /** @returns {Record<string, string>} */
  headers() {
    return this.token() ? { authorization: `Bearer ${this.token()}` } : {};
  }

  /**
   * Fetches with the token and reads the whole answer, so that a link lost halfway is a WireError too.
   * @template T
   * @param {URL} url @param {RequestInit} init @param {(response: Response) => Promise<T>} read
   */
  async fetch(url, init, read) {
    try {
      const response = await fetch(url, { ...init, headers: { ...init.headers, ...this.headers() } });
      if (response.status === 401) this.onUnauthorized();
      if (!response.ok) throw refusal(response.status, await response.text());
      return await read(response);
    } catch (error) {
      throw error instanceof WireError ? error : offline();
    }
  }

  /** @param {string} method @param {object} args @param {AbortSignal} [signal] @returns {Promise<any>} */
  async call(method, args, signal) {
    const request = { type: "client-request", rpcId: String(this.#nextId++), method, payload: { args } };
    const headers = { "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify(request), signal };
    const { result } = await this.fetch(this.url(method), init, readEnvelope);
    if (!result.ok) throw new WireError(result.error);
    return result.value;
  }
}

/** Binary parts go back where the envelope has their placeholders. @param {Response} response */
async function readEnvelope(response) {
  if (!response.headers.get("content-type")?.startsWith("multipart/")) return response.json();
  const form = await response.formData();
  const envelope = JSON.parse(String(form.get("metadata")));
  for (const { path, part } of envelope.attachments) {
    let holder = envelope.result;
    const keys = ["value", ...path];
    for (const key of keys.slice(0, -1)) holder = holder[key];
    holder[keys.at(-1)] = new Uint8Array(await /** @type {Blob} */ (form.get(part)).arrayBuffer());
  }
  return envelope;
}
