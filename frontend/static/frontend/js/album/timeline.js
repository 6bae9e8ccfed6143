import { counted, element, find } from "../dom.js";
import { DRAGGED_PHOTO } from "./chart.js";
import { choose, pictureUrl, store } from "./store.js";
import { account, standing, tag, timeOf, wallClock } from "./words.js";

const DAY = { weekday: "short", day: "numeric", month: "short", year: "numeric" };
const HOUR = { hour: "2-digit", minute: "2-digit" };
const tiles = new Map(); // kept between drawings, so that no picture is fetched twice
let drawn = null;

export function drawTimeline(album) {
  const photos = new Map(album.photos.map((photo) => [photo.id, photo]));
  const items = new Map(album.photos.map((photo) => [photo.id, tileOf(photo)]));
  const layout = JSON.stringify([album.stops, album.photos.map((photo) => timeOf(photo, album))]);
  if (layout === drawn) return;
  drawn = layout;
  const focused = document.activeElement;
  const alone = album.stops.filter((stop) => stop.placed).length === 1;
  find("#timeline").replaceChildren(
    ...album.stops.map((stop) =>
      element(
        "li",
        { className: stop.landmark ? "named" : "" },
        element("h2", {}, heading(stop, alone)),
        element("p", { className: "small muted" }, caption(stop, stop.photos.map((id) => photos.get(id)))),
        element("ul", { className: "thumbnails" }, ...stop.photos.map((id) => items.get(id))),
      ),
    ),
  );
  focused.focus({ preventScroll: true });
}

function heading(stop, alone) {
  if (stop.wikipedia) return element("a", { href: stop.wikipedia, rel: "noreferrer" }, stop.landmark);
  return stop.landmark || (!stop.placed ? "Not placed" : alone ? "On the map" : "Along the way");
}

function caption(stop, photos) {
  const times = photos.map((photo) => timeOf(photo, store.album)).filter(Boolean);
  const parts = [counted(photos.length, "photo")];
  if (!stop.placed) return store.album.controls ? `${parts[0]}. Choose one to place it, or drag it onto the map.` : parts[0];
  if (times.length) {
    const [first, last] = [times[0], times.at(-1)];
    const sameDay = first.slice(0, 10) === last.slice(0, 10);
    const until = first.slice(0, 16) === last.slice(0, 16) ? "" : ` – ${wallClock(last, sameDay ? HOUR : { ...DAY, ...HOUR })}`;
    parts.unshift(wallClock(first, { ...DAY, ...HOUR }) + until);
  }
  return parts.join(" · ");
}

function tileOf(photo) {
  if (!tiles.has(photo.id)) {
    const picture = photo.error
      ? element("span", { className: "blank" }, "Unreadable")
      : element("img", { loading: "lazy", src: pictureUrl(photo, "thumbnail"), alt: "", draggable: false });
    const draggable = Boolean(store.album.controls) && !photo.error;
    const button = element("button", { type: "button", id: `photo-${photo.id}`, draggable }, picture, element("span", { className: "one-line" }));
    button.addEventListener("click", () => choose(photo.id));
    button.addEventListener("dragstart", (event) => event.dataTransfer.setData(DRAGGED_PHOTO, photo.id));
    tiles.set(photo.id, element("li", {}, button));
  }
  const button = tiles.get(photo.id).firstChild;
  button.className = `tile ${standing(photo)}`;
  button.title = button.ariaLabel = `${photo.name}: ${account(photo)}`;
  button.ariaPressed = photo.id === store.chosen;
  button.lastChild.textContent = tag(photo);
  return tiles.get(photo.id);
}
