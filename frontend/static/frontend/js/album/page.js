import { attempt } from "../actions.js";
import { counted, element, find, onDrop, onFiles } from "../dom.js";
import { droppedFolders } from "../upload.js";
import { addFolders } from "./adding.js";
import { createChart } from "./chart.js";
import { handleChosen, move } from "./chosen.js";
import { handleClocks } from "./clocks.js";
import { onChange, refresh, remembered, store } from "./store.js";
import { drawTimeline } from "./timeline.js";
import { handleTools } from "./tools.js";
import { expiry } from "./words.js";

const picker = find("#picker");
let uploads = Promise.resolve();

function showOnly(part) {
  for (const each of ["#start", "#album", "#gone"]) find(each).hidden = each !== part;
}

function draw(album) {
  showOnly("#album");
  find("#album").classList.toggle("viewing", !album.controls);
  find("#title").textContent = album.name || "Album";
  const summary = `${album.photos.filter((photo) => photo.placement).length} of ${counted(album.total, "photo")} placed.`;
  if (find("#summary").textContent !== summary) find("#summary").textContent = summary;
  const reopened = album.controls ? album.photos.filter((photo) => photo.reopened).length : 0;
  find("#reopened").textContent = reopened ? `${counted(reopened, "accepted result")} changed with a pin, a clock or other evidence. Look again, and accept what is right.` : "";
  find("#no-collection").hidden = !album.controls?.collection_empty || album.photos.every((photo) => photo.placement);
  find("#expiry").textContent = `Kept until ${expiry(album)}.`;
  const [progress, status] = find("#working").children;
  find("#working").hidden = !album.busy;
  if (album.waiting) Object.assign(progress, { max: album.total, value: album.total - album.waiting });
  else progress.removeAttribute("value");
  status.textContent = album.waiting ? `Located ${album.total - album.waiting} of ${album.total}` : "Matching the photos with one another";
  drawTimeline(album);
}

function add(folders) {
  if (store.id && !store.album?.controls) return;
  uploads = uploads.then(() => attempt(picker, async () => addFolders(await folders)));
}

function listRemembered() {
  const entry = (album) =>
    element(
      "li",
      { className: "row apart" },
      element("a", { href: album.link }, album.title || "Album"),
      element("span", { className: "small muted" }, `${counted(album.total, "photo")} · kept until ${expiry(album)}`),
    );
  find("#remembered ul").replaceChildren(...remembered().map(entry));
  find("#remembered").hidden = !remembered().length;
}

onChange(draw);
handleChosen(createChart(move));
handleTools();
handleClocks();
store.addEventListener("gone", () => showOnly("#gone"));
for (const button of document.querySelectorAll("[data-pick]")) button.addEventListener("click", () => picker.click());
onFiles(picker, (files) => add([{ name: "", files }]));
onDrop((transfer) => add(droppedFolders(transfer)));
window.addEventListener("hashchange", () => (location.hash === "#main" ? history.replaceState(null, "", `#${store.key}`) : location.reload()));
if (store.id) refresh();
else listRemembered();
