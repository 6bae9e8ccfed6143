import { send } from "./http.js";

const BATCH_FILES = 40;
const BATCH_BYTES = 40e6;
const TRIES = 3;

/** Every file of a drop, as one { name, files } for each folder that it holds. */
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
  return [{ name: folder.name, files }, ...nested.flat()];
}

function batchesOf(files) {
  const batches = [];
  let bytes = Infinity;
  for (const file of files) {
    if (bytes + file.size > BATCH_BYTES || batches.at(-1).length === BATCH_FILES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1).push(file);
    bytes += file.size;
  }
  return batches;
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
    for (let tries = 1; ; tries++) {
      try {
        return ({ source } = await send("POST", url, body, (share) => onProgress(sent + share * batch.length)));
      } catch (error) {
        if (tries === TRIES) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000 * tries));
      }
    }
  }

  for (const batch of batchesOf(files)) {
    await post(batch, false).catch((error) => failures.push({ files: batch, cause: error.message }));
    onProgress((sent += batch.length));
  }
  if (source) await post([], true);
  return failures;
}
