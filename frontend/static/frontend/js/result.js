import { follow, isRunning, onCheck } from "./check.js";
import { cone } from "./cone.js";
import { credit } from "./credit.js";
import { element, find, overlap, pageData } from "./dom.js";
import { drawGuess } from "./guess.js";
import { get, pauseAfter, send } from "./http.js";
import { area, createMap, fit, near, pin, popup } from "./map.js";
import { showRegion } from "./region.js";

const ROLES = { supports: "Matches your photo", wrong_geotag: "Matches, but is geotagged elsewhere", lookalike: "Looks similar" };
const CONE_M = 40;
const ROOM = { padding: [40, 64] }; // a photo stands above its place

/** A photo shrinks to a dot where it would lie under one of the `marks`, or under a better photo. */
function makeRoom(photos, marks) {
  const boxOf = (marker) => marker.getElement().getBoundingClientRect();
  const taken = marks.map(boxOf);
  for (const photo of photos) photo.getElement().classList.remove("dot");
  for (const [photo, own] of photos.map((photo) => [photo, boxOf(photo)])) {
    if (taken.some((other) => overlap(own, other))) photo.getElement().classList.add("dot");
    else taken.push(own);
  }
}

function drawMap(frame, { answer, hint }) {
  const map = createMap(frame, { scrollWheelZoom: false });
  const placed = answer.similar.filter((photo) => photo.position);
  const anchor = answer.location ?? answer.runners_up[0] ?? placed[0]?.position ?? answer.exif_location;
  const close = L.latLngBounds([]);
  const all = L.latLngBounds([]);
  const [photos, marks] = [[], []];

  function add(position, options, content, isClose) {
    const point = near(position, anchor.longitude);
    const marker = pin(point, options).bindPopup(content ?? popup(options.label)).addTo(map);
    if (options.raised) photos.push(marker);
    else if (options.zIndexOffset > 0) marks.push(marker);
    const bounds = point.toBounds(2 * (position.radius_m ?? 0));
    if (position.radius_m) area(point, position.radius_m, options.kind).addTo(map);
    all.extend(bounds);
    if (isClose) close.extend(bounds);
  }

  for (const photo of placed) {
    const label = photo.title || photo.name;
    const picture = element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" });
    const link = element("a", { href: find(`#similar-${photo.id} .card-photo`).href }, picture, label);
    const look = photo.verified ? { size: 44, thumbnail: photo.thumbnail_url, raised: true } : { size: 12, zIndexOffset: -500 };
    const kind = photo.verified && photo.role === "lookalike" ? "supports" : photo.role; // a match, though no place has won
    add(photo.position, { kind, label, ...look }, popup(link, element("span", {}, ROLES[kind]), credit(photo)), kind === "supports" && !answer.camera);
  }
  for (const place of answer.runners_up) {
    add(place, { kind: "runner-up", label: `Runner-up, ${Math.round(100 * place.confidence)}% confidence`, zIndexOffset: 800 }, null, true);
  }
  if (answer.exif_location) add(answer.exif_location, { kind: "own", label: "The file’s own position", size: 14, zIndexOffset: 900 });
  if (answer.location) add(answer.location, { kind: "estimate", label: "Estimated position", size: 18, zIndexOffset: 1000 }, null, true);
  if (answer.camera) {
    const { radius_m, ...camera } = answer.camera; // a second circle would only clutter the map
    add(camera, { kind: "camera", label: "Where the camera stood", size: 16, zIndexOffset: 1100 });
    const view = cone(near(camera, anchor.longitude), camera, CONE_M, { pane: "tooltipPane" }); // above the photos
    for (const bounds of [close, all]) bounds.extend(view.addTo(map).getBounds());
  }
  if (hint) area(near(hint, anchor.longitude), hint.radius_m, "hint").addTo(map);

  fit(map, close.isValid() ? close : all, undefined, ROOM);
  makeRoom(photos, marks);
  map.on("moveend", () => makeRoom(photos, marks));
  const toggle = frame.querySelector(".map-button");
  toggle.hidden = !close.isValid() || map.getBounds().contains(all);
  let showingAll = false;
  toggle.addEventListener("click", () => {
    showingAll = !showingAll;
    fit(map, showingAll ? all : close, undefined, ROOM);
    toggle.textContent = showingAll ? "Zoom in" : "Show all";
  });
}

/** The page is drawn again when the check ends, since the answer has then changed. */
function offerCheck(form, earlier) {
  const seeThrough = (check) => follow(form, form.dataset.progress, check).then(() => location.reload());
  onCheck(form, async (body) => seeThrough(await send("POST", form.action, body)));
  if (isRunning(earlier)) seeThrough(earlier);
}

/** While photos are being added, the page loads again as soon as they change its answer or are all in. */
async function awaitNews(url, shown, tries = 0) {
  await new Promise((resolve) => setTimeout(resolve, pauseAfter(tries)));
  const lost = (error) => ({ awaited: error.status === 404 ? "" : shown });
  const { awaited } = document.hidden ? { awaited: shown } : await get(url).then((response) => response.json()).catch(lost);
  if (awaited === shown) awaitNews(url, shown, tries + 1);
  else location.reload();
}

const result = pageData("result");
if (find("#check")) offerCheck(find("#check"), result.check);
if (result.awaited) awaitNews(find(".result").dataset.news, result.awaited);
showRegion(find(".region"), result.region);
await Promise.allSettled([find(".framed img").decode()]); // the photo sets the height of the map beside it
if (find(".map-frame")) (result.guess ? drawGuess : drawMap)(find(".map-frame"), result);
