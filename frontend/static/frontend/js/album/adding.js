import { counted, element, find } from "../dom.js";
import { batchesOf, endsWithAny, persistently, refusal, warnOnLeaving } from "../upload.js";
import { call, change, onChange, refresh, rules, start, store } from "./store.js";

const BATCH_FILES = 12; // small, so that the first results come early
const { photoSuffixes, sidecarSuffixes, trackSuffixes } = rules;
const isPhoto = (file) => endsWithAny(file, photoSuffixes);
const isTrack = (file) => endsWithAny(file, trackSuffixes);
const onPhone = /Android|iPhone|iPad/.test(navigator.userAgent);
let earlier = null; // the ids of the photos that were there before the latest were added

// A phone's browser removes positions without a word. It seems to have if not one of the photos has kept its own.
onChange(({ photos, waiting }) => {
  const added = earlier && !waiting ? photos.filter((photo) => !earlier.has(photo.id) && !photo.error) : [];
  find("#stripped").hidden = !onPhone || !added.length || added.some((photo) => photo.own);
});

/** Adds every { name, path, files } folder of one drop, to a new album if there is none yet. */
export async function addFolders(folders) {
  const limits = store.album?.controls.limits ?? rules.limits;
  const fault = (file) => (isTrack(file) ? null : refusal(file, [...photoSuffixes, ...sidecarSuffixes], limits.photo_bytes));
  const offered = folders.flatMap((folder) => folder.files);
  const unsent = offered.filter(fault).map((file) => ({ file: file.name, cause: fault(file) }));
  const files = offered.filter((file) => !fault(file) && !isTrack(file));
  const tracks = offered.filter(isTrack);
  checkRoom(files, limits);
  if (!store.id && !files.some(isPhoto) && !tracks.length) throw new Error(unsent.length ? `${unsent[0].file}: ${unsent[0].cause}` : "There are no photos in that.");
  if (!store.id) await start(folders.find((folder) => folder.name)?.name ?? "");
  if (files.some(isPhoto)) earlier = new Set(store.album?.photos.map((photo) => photo.id));
  const drop = Date.now();
  const warnings = [];

  const [progress, status] = find("#sending").children;
  let sent = 0;
  let full = null; // once the server takes no more, the rest is not sent in vain
  function report(more) {
    Object.assign(progress, { max: files.length || 1, value: sent + more });
    status.textContent = `Sent ${Math.floor(sent + more)} of ${counted(files.length, "file")}. Keep this page open.`;
  }

  find("#sending").hidden = false;
  window.addEventListener("beforeunload", warnOnLeaving);
  try {
    for (const track of tracks) {
      await change("POST", "track/", formOf([["track", track]])).then(
        (album) => warnings.push(...album.warnings.map((warning) => `${track.name}: ${warning}`)),
        (error) => unsent.push({ file: track.name, cause: error.message }),
      );
    }
    for (const folder of folders) {
      const photosFirst = folder.files.filter((file) => files.includes(file)).sort((a, b) => isPhoto(b) - isPhoto(a));
      for (const batch of batchesOf(photosFirst, BATCH_FILES)) {
        const body = formOf([["drop", drop], ["folder", folder.path ?? ""], ...batch.map((file) => ["files", file])]);
        try {
          if (full) throw full;
          unsent.push(...(await persistently(() => call("POST", "photos/", body, (share) => report(share * batch.length)))));
        } catch (error) {
          if ([404, 413, 429].includes(error.status)) full = error;
          unsent.push(...batch.map((file) => ({ file: file.name, cause: error.message })));
        }
        sent += batch.length;
        report(0);
        if (!full) await refresh();
      }
    }
  } finally {
    find("#sending").hidden = true;
    window.removeEventListener("beforeunload", warnOnLeaving);
    warnings.push(...unsent.map(({ file, cause }) => `${file} was not added. ${cause}`));
    find("#unsent").replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
    find("#unsent").hidden = !warnings.length;
  }
}

/** Before a byte is sent. What the album already has by name is taken for a second try, and left to the server. */
function checkRoom(files, limits) {
  const names = new Set(store.album?.photos.map((photo) => photo.name));
  const fresh = files.filter((file) => !names.has(file.name));
  const photos = (store.album?.total ?? 0) + fresh.filter(isPhoto).length;
  const bytes = fresh.reduce((sum, file) => sum + file.size, store.album?.controls.size_bytes ?? 0);
  const megabytes = (size) => `${Math.ceil(size / 1e6).toLocaleString("en-GB")} MB`;
  if (photos > limits.photos) throw new Error(`That would make ${counted(photos, "photo")}, and an album holds up to ${limits.photos}. Nothing was sent.`);
  if (bytes > limits.album_bytes) throw new Error(`That would make ${megabytes(bytes)}, and an album holds up to ${megabytes(limits.album_bytes)}. Nothing was sent.`);
}

function formOf(entries) {
  const form = new FormData();
  for (const entry of entries) form.append(...entry);
  return form;
}
