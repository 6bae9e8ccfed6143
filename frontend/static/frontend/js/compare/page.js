import { find, onFiles, pageData } from "../dom.js";
import { send } from "../http.js";
import { shrink } from "../shrink.js";
import { openFinder } from "./finder.js";
import { show } from "./showing.js";

const PLACES = ["first", "second"];
const { chosen, side, maxBytes } = pageData("start");
const form = find("#compare");
const problem = find("#problem");
let running = false;
let outdated = false;

/** The address keeps everything but uploads, so that a comparison can be reloaded or passed on. */
function remember() {
  const query = new URLSearchParams(new FormData(form));
  for (const place of PLACES) if (chosen[place]?.id) query.set(place, chosen[place].id);
  history.replaceState(null, "", `?${query}`);
}

function request() {
  const body = new FormData(form);
  for (const place of PLACES) {
    const { id, file } = chosen[place];
    body.set(file ? place : `${place}_id`, file ?? id);
    if (file) body.set("pictures", "true");
  }
  return body;
}

function setRunning(now) {
  running = now;
  find("#progress").hidden = !now;
  find("#compared").ariaBusy = now;
}

/** One request at a time: choices made meanwhile are answered together by the next. */
async function compare() {
  const photos = PLACES.map((place) => chosen[place]);
  outdated = running;
  if (running || !photos.every(Boolean)) return;
  problem.textContent = "";
  find("#waiting").hidden = true;
  setRunning(true);
  try {
    const compared = await send("POST", form.action, request());
    if (!outdated) show(compared, photos);
  } catch (error) {
    problem.textContent = error.message;
    find("#compared").hidden = true;
  }
  setRunning(false);
  if (outdated) compare();
}

function fill(place, photo) {
  URL.revokeObjectURL(chosen[place]?.thumbnail_url);
  chosen[place] = photo;
  Object.assign(find(`#${place} .slot-name`), { textContent: photo.name }).classList.remove("muted");
  Object.assign(find(`#${place} img`), { hidden: !photo.thumbnail_url }, photo.thumbnail_url && { src: photo.thumbnail_url });
}

function choose(place, photo) {
  fill(place, photo);
  remember();
  compare();
}

/** Shrunk here if the browser can, because it is sent again for every change of method. */
async function upload(place, original) {
  if (original.size > maxBytes) {
    problem.textContent = `${original.name} is ${Math.ceil(original.size / 1e6)} MB; the limit is ${maxBytes / 1e6} MB.`;
    return;
  }
  const small = await shrink(original, side);
  choose(place, { name: original.name, file: small ?? original, thumbnail_url: small && URL.createObjectURL(small) });
}

PLACES.forEach((place, index) => {
  if (chosen[place]) fill(place, chosen[place]);
  onFiles(find(`#${place} input`), ([file]) => upload(place, file));
  find(`#${place} button`).addEventListener("click", () => {
    openFinder(`Find the ${place} photo`, chosen[PLACES[1 - index]]?.id, (photo) => choose(place, photo));
  });
});
find(".methods").addEventListener("change", () => {
  remember();
  compare();
});
compare();
