import { follow, isRunning, onCheck } from "./check.js";
import { cone } from "./cone.js";
import { credit } from "./credit.js";
import { element, find, pageData } from "./dom.js";
import { drawGuess } from "./guess.js";
import { send } from "./http.js";
import { area, createMap, fit, near, pin, popup } from "./map.js";
import { showRegion } from "./region.js";

const ROLES = { supports: "Matches your photo", wrong_geotag: "Matches, but is geotagged elsewhere", lookalike: "Looks similar" };
const CONE_M = 40;

function drawMap(frame, { answer, hint }) {
  const map = createMap(frame, { scrollWheelZoom: false });
  const placed = answer.similar.filter((photo) => photo.position);
  const anchor = answer.location ?? answer.runners_up[0] ?? placed[0]?.position ?? answer.exif_location;
  const close = L.latLngBounds([]);
  const all = L.latLngBounds([]);

  function add(position, options, content, isClose) {
    const point = near(position, anchor.longitude);
    pin(point, options).bindPopup(content ?? popup(options.label)).addTo(map);
    const bounds = point.toBounds(2 * (position.radius_m ?? 0));
    if (position.radius_m) area(point, position.radius_m, options.kind).addTo(map);
    all.extend(bounds);
    if (isClose) close.extend(bounds);
  }

  for (const photo of placed) {
    const label = photo.title || photo.name;
    const picture = element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" });
    const link = element("a", { href: find(`#similar-${photo.id} .card-photo`).href }, picture, label);
    const look = photo.verified ? { size: 44, thumbnail: photo.thumbnail_url } : { size: 12, zIndexOffset: -500 };
    const kind = photo.verified && photo.role === "lookalike" ? "supports" : photo.role; // a match, though no place has won
    add(photo.position, { kind, label, ...look }, popup(link, element("span", {}, ROLES[kind]), credit(photo)), kind === "supports" && !answer.camera);
  }
  for (const place of answer.runners_up) {
    add(place, { kind: "runner-up", label: `Runner-up, ${Math.round(100 * place.confidence)}% confidence`, zIndexOffset: 800 }, null, true);
  }
  if (answer.exif_location) add(answer.exif_location, { kind: "own", label: "The file’s own position", size: 14, zIndexOffset: 900 });
  if (answer.location) add(answer.location, { kind: "estimate", label: "Estimated position", size: 22, zIndexOffset: 1000 }, null, true);
  if (answer.camera) {
    const { radius_m, ...camera } = answer.camera; // a second circle would only clutter the map
    add(camera, { kind: "camera", label: "Where the camera stood", size: 16, zIndexOffset: 1100 });
    const view = cone(near(camera, anchor.longitude), camera, CONE_M, { pane: "tooltipPane" }); // above the photos
    for (const bounds of [close, all]) bounds.extend(view.addTo(map).getBounds());
  }
  if (hint) area(near(hint, anchor.longitude), hint.radius_m, "hint").addTo(map);

  fit(map, close.isValid() ? close : all);
  const toggle = frame.querySelector(".map-button");
  toggle.hidden = !close.isValid() || map.getBounds().contains(all);
  let showingAll = false;
  toggle.addEventListener("click", () => {
    showingAll = !showingAll;
    fit(map, showingAll ? all : close);
    toggle.textContent = showingAll ? "Zoom in" : "Show all";
  });
}

/** The page is drawn again when the check ends, since the answer has then changed. */
function offerCheck(form, earlier) {
  const seeThrough = (check) => follow(form, form.dataset.progress, check).then(() => location.reload());
  onCheck(form, async (body) => seeThrough(await send("POST", form.action, body)));
  if (isRunning(earlier)) seeThrough(earlier);
}

const result = pageData("result");
if (find("#check")) offerCheck(find("#check"), result.check);
showRegion(find(".region"), result.region);
await Promise.allSettled([find(".framed img").decode()]); // the photo sets the height of the map beside it
if (find(".map-frame")) (result.guess ? drawGuess : drawMap)(find(".map-frame"), result);
