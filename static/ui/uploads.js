// Uploads belong to the session, not to a pane, so a switch neither ends nor loses them.

import { describeError, strings } from "../core/i18n.js";
import { attachmentsOf } from "../core/panes.js";
import { html } from "../core/preact.js";
import { rpc } from "../core/server.js";
import { perKey, Store, useStore } from "../core/store.js";
import { offline, refusal } from "../wire/rpc.js";
import { Icon, IconButton } from "./controls.js";
import { toast } from "./toast.js";

const t = strings({
  cancel: ["Cancel upload", "取消上传"],
  uploading: ["Uploading {name}", "正在上传 {name}"],
  failed: ["{name} was not uploaded. {reason}", "{name} 上传失败。{reason}"],
  tooLarge: ["A file may be at most 100 MB.", "单个文件不能超过 100 MB。"],
});

const MAX_BYTES = 100 * 1024 * 1024;

/**
 * @typedef {{receiptId: string, name: string, path: string, bytes: number, file: File}} Upload
 * @typedef {{file: File, take?: (upload: Upload) => boolean}} Pending
 */

class Uploader {
  progress = new Store(
    /** @type {{name: string, index: number, count: number, percent: number} | null} */ (null),
  );
  /** @type {Pending[]} */
  #batch = [];
  /** @type {XMLHttpRequest | undefined} */
  #request;

  /** @param {string} sessionId */
  constructor(sessionId) {
    this.sessionId = sessionId;
  }

  /** @param {Pending[]} files */
  async add(files) {
    this.#batch.push(...files);
    if (this.progress.value) return;
    for (const [index, { file, take }] of this.#batch.entries()) {
      const show = (/** @type {number} */ percent) =>
        this.progress.set({ name: file.name, index: index + 1, count: this.#batch.length, percent });
      show(0);
      try {
        const upload = await this.#send(file, show);
        if (upload && !take?.(upload)) attachmentsOf(this.sessionId).update((all) => [...all, upload]);
      } catch (error) {
        toast(t("failed", { name: file.name, reason: describeError(error) }), { kind: "error" });
      }
    }
    this.#batch = [];
    this.progress.set(null);
  }

  cancel() {
    this.#batch.length = 0;
    this.#request?.abort();
  }

  /**
   * Not `fetch`, which reports no progress. Resolves to null when cancelled.
   * @param {File} file @param {(percent: number) => void} show @returns {Promise<Upload | null>}
   */
  #send(file, show) {
    if (file.size > MAX_BYTES) throw new Error(t("tooLarge"));
    const request = new XMLHttpRequest();
    this.#request = request;
    request.open("POST", rpc.url("session.upload", { sessionId: this.sessionId, name: file.name }));
    const headers = { ...rpc.headers(), "content-type": "application/octet-stream" };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => show(Math.floor((100 * loaded) / (total || 1)));
    return new Promise((resolve, reject) => {
      request.onabort = () => resolve(null);
      request.onerror = () => reject(offline());
      request.onload = () => {
        if (request.status === 200) resolve({ ...JSON.parse(request.responseText), file });
        else reject(refusal(request.status, request.responseText));
      };
      request.send(file);
    });
  }
}

const uploaderOf = perKey((sessionId) => new Uploader(sessionId));

/**
 * Each finished file becomes an attachment, unless `take` uses it and returns true.
 * @param {string} sessionId @param {Iterable<File>} files @param {Pending["take"]} [take]
 */
export function upload(sessionId, files, take) {
  uploaderOf(sessionId).add([...files].map((file) => ({ file, take })));
}

/** Opens the system's file chooser. @param {string} sessionId @param {Pending["take"]} [take] */
export function chooseAndUpload(sessionId, take) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => upload(sessionId, input.files ?? [], take);
  input.click();
}

/** @param {string} sessionId */
export const useUploading = (sessionId) => useStore(uploaderOf(sessionId).progress, Boolean);

/** Shows nothing while nothing is uploading. @param {{sessionId: string}} props */
export function UploadProgress({ sessionId }) {
  const uploader = uploaderOf(sessionId);
  const progress = useStore(uploader.progress);
  if (!progress) return null;
  const { name, index, count, percent } = progress;
  return html`<div class="upload-progress">
    <${Icon} name="upload" />
    <span class="truncate">${name}</span>
    <span class="muted">${index}/${count} · ${percent}%</span>
    <progress max="100" value=${percent} aria-label=${t("uploading", { name })} />
    <${IconButton} small icon="x" label=${t("cancel")} onClick=${() => uploader.cancel()} />
  </div>`;
}
