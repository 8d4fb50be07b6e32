/** @param {string} folder Absolute. @param {string} path */
export function resolve(folder, path) {
  const segments = [];
  for (const segment of (path.startsWith("/") ? path : `${folder}/${path}`).split("/")) {
    if (segment === "..") segments.pop();
    else if (segment && segment !== ".") segments.push(segment);
  }
  return `/${segments.join("/")}`;
}

/** Relative to the first of the folders that holds it, else as it is. @param {string} path @param {string[]} folders */
export function relative(path, ...folders) {
  const folder = folders.find((it) => path.startsWith(`${it}/`));
  return folder === undefined ? path : path.slice(folder.length + 1);
}

/** @param {string} path */
export const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** @param {Iterable<string>} paths */
export function foldersAbove(paths) {
  const folders = new Set([...paths].map(folderOf));
  for (const folder of folders) folders.add(folderOf(folder));
  return folders;
}

/**
 * `path:12-18`, quoted where a shell would read more into it.
 * @param {string} path @param {[number, number] | null} [lines]
 */
export function reference(path, lines) {
  const visible = path.replace(/\p{Cc}/gu, "?");
  const quoted = /^[\p{L}\p{N}_./@+-]+$/u.test(visible) ? visible : `'${visible.replaceAll("'", "'\\''")}'`;
  return lines ? `${quoted}:${[...new Set(lines)].join("-")}` : quoted;
}
