import { element, find } from "../dom.js";
import { get } from "../http.js";

const TYPING_MS = 200;
const dialog = find("#finder");
const name = find("#finder-name");
const note = find("#finder-note");
const list = dialog.querySelector("ul");
let wanted = null;
let request = null;
let typing = null;

function tile(photo) {
  const picture = element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" });
  const button = element("button", { type: "button", title: photo.title }, picture, element("span", {}, photo.name));
  button.addEventListener("click", () => {
    dialog.close();
    wanted.choose(photo);
  });
  return element("li", {}, button);
}

function noteFor(photos) {
  if (!photos.length) return name.value ? "No photo has that in its name or title." : "The collection is empty. You can upload photos to compare.";
  return wanted.like ? "Photos known to match the other one come first, then the newest." : "The newest come first.";
}

async function search() {
  request?.abort();
  request = new AbortController();
  const query = new URLSearchParams({ name: name.value, ...(wanted.like && { like: wanted.like }) });
  try {
    const photos = await (await get(`${dialog.dataset.url}?${query}`, { signal: request.signal })).json();
    list.replaceChildren(...photos.map(tile));
    note.textContent = noteFor(photos);
  } catch (error) {
    if (error.name !== "AbortError") note.textContent = error.message;
  }
}

/** Lets the curator find a photo of the collection, and calls `choose` with it. `like` is an id, if there is one. */
export function openFinder(title, like, choose) {
  wanted = { like, choose };
  find("#finder-title").textContent = title;
  name.value = note.textContent = "";
  list.replaceChildren();
  dialog.showModal();
  search();
}

name.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
});
