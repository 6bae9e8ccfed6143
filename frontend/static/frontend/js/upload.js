import { send } from "./http.js";

const BATCH_FILES = 40;
const BATCH_BYTES = 40e6;
const TRIES = 3;

/** Every file of a drop, as one { name, path, files } for each folder that it holds. */
export async function droppedFolders(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const isFolder = (item) => item.webkitGetAsEntry()?.isDirectory;
  const loose = { name: "", files: items.filter((item) => !isFolder(item)).map((item) => item.getAsFile()) };
  const nested = await Promise.all(items.filter(isFolder).map((item) => foldersUnder(item.webkitGetAsEntry())));
  return [loose, ...nested.flat()];
}

async function foldersUnder(folder) {
  const reader = folder.createReader();
  const entries = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) entries.push(...some);
  const shown = entries.filter((entry) => !entry.name.startsWith("."));
  const files = await Promise.all(shown.filter((entry) => entry.isFile).map((entry) => new Promise((...settle) => entry.file(...settle))));
  const nested = await Promise.all(shown.filter((entry) => entry.isDirectory).map(foldersUnder));
  return [{ name: folder.name, path: folder.fullPath, files }, ...nested.flat()];
}

export function batchesOf(files, most = BATCH_FILES) {
  const batches = [];
  let bytes = Infinity;
  for (const file of files) {
    if (bytes + file.size > BATCH_BYTES || batches.at(-1).length === most) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1).push(file);
    bytes += file.size;
  }
  return batches;
}

/** Tries again after a broken connection or a server's fault, but not after a refusal. */
export async function persistently(request) {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (tries === TRIES || (error.status < 500 && error.status !== 408)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000 * tries));
    }
  }
}

export const warnOnLeaving = (event) => event.preventDefault();

export const endsWithAny = (file, suffixes) => suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));

/** Why a file is not worth sending, or null. */
export function refusal(file, suffixes, maxBytes) {
  if (!endsWithAny(file, suffixes)) return "This kind of file is not read.";
  if (file.size === 0) return "The file is empty.";
  return file.size > maxBytes ? `The file is larger than the limit of ${maxBytes / 1e6} MB.` : null;
}

/** Sends the files into one new source. Resolves to the batches that failed, each as { files, cause }. */
export async function upload(url, { name, files }, onProgress) {
  const failures = [];
  let source = null;
  let sent = 0;

  async function post(batch, finish) {
    const body = new FormData();
    for (const file of batch) body.append("files", file, file.name);
    if (source) body.set("source", source);
    body.set("name", name.slice(0, 200));
    body.set("finish", finish);
    ({ source } = await persistently(() => send("POST", url, body, (share) => onProgress(sent + share * batch.length))));
  }

  for (const batch of batchesOf(files)) {
    await post(batch, false).catch((error) => failures.push({ files: batch, cause: error.message }));
    onProgress((sent += batch.length));
  }
  if (source) await post([], true);
  return failures;
}
