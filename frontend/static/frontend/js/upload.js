import { send } from "./http.js";

const BATCH_FILES = 40;
const BATCH_BYTES = 40e6;
const TRIES = 3;

/** Every file of a drop, going into folders. */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesUnder(item.webkitGetAsEntry()) : item.getAsFile()));
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(some.map(filesUnder))).flat());
  }
  return files;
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
export async function upload(url, files, onProgress) {
  const failures = [];
  let source = null;
  let sent = 0;

  async function post(batch, finish) {
    const body = new FormData();
    for (const file of batch) body.append("files", file, file.name);
    if (source) body.set("source", source);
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
