import { attempt } from "./actions.js";
import { counted, element, find, kilometres, onSubmit } from "./dom.js";
import { send } from "./http.js";
import { createMap, fit, showExtent } from "./map.js";
import { editRectangle } from "./rectangle.js";

const searchForm = find("#find-place");
const order = find("#import");
const countButton = find("#count");
const available = find("#available");
const map = createMap(find(".map-frame"), { search: false }); // the page has a larger one, which also knows villages
const showArea = editRectangle(map, { button: find("#draw"), help: find("#draw-help"), onChange: drawArea });
let bbox = null;
let named = null; // the place whose name the import takes, while the area holds it

const ask = (url, parameters) => send("GET", `${url}?${new URLSearchParams(parameters)}`);

const boundsOf = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);

/** The address keeps the search, or an area that was drawn, for Back and a reload. */
const remember = (parameters) => history.replaceState(null, "", `?${new URLSearchParams(parameters)}`);

function nameAfter(place, button) {
  const { label } = order.elements;
  if (place || label.value === named?.name) label.value = place?.name ?? "";
  for (const other of document.querySelectorAll("#places button")) other.ariaPressed = other === button;
  named = place;
}

function allowImport(allowed) {
  find("#start").disabled = find("#start").classList.toggle("unavailable", !allowed);
}

function forgetArea() {
  bbox = null;
  showArea(null);
  nameAfter(null);
  order.hidden = true;
}

function drawArea(bounds) {
  if (named && !bounds.contains([named.position.latitude, named.position.longitude])) nameAfter(null);
  setArea(bounds);
  remember({ bbox, name: named?.name ?? "" });
}

function setArea(bounds) {
  bbox = bounds.toBBoxString();
  showArea(bounds);
  allowImport(true);
  const { lat, lng } = bounds.getCenter();
  const width = ((bounds.getEast() - bounds.getWest()) / 360) * 2 * Math.PI * L.CRS.Earth.R * Math.cos((lat * Math.PI) / 180);
  const sides = [width, map.distance([bounds.getSouth(), lng], [bounds.getNorth(), lng])];
  find("#size").textContent = `${sides.map(kilometres).join(" × ")} km. Drag its corners to change it.`;
  find("#problem").textContent = "";
  available.textContent = "Your area";
  order.hidden = countButton.hidden = false;
}

/** Each count spends some of Wikimedia's allowance, so an area that is still being adjusted is not counted unasked. */
async function count() {
  const asked = bbox;
  available.textContent = "Counting…";
  try {
    const { photos, complete } = await ask(countButton.dataset.url, { bbox });
    if (asked !== bbox) return;
    available.textContent = `${complete ? "" : "At least "}${counted(photos, "photo")} here`;
    countButton.hidden = true;
    allowImport(photos > 0 || !complete);
    if (!photos && complete) find("#size").textContent = "Drag its corners to make the area larger, or try another place.";
  } catch (error) {
    if (asked !== bbox) return;
    available.textContent = "Your area";
    throw error;
  }
}

function choose(q, place, button) {
  const bounds = boundsOf(place.bbox);
  fit(map, bounds.pad(0.3));
  setArea(bounds);
  nameAfter(place, button);
  remember({ q, place: place.name });
  return attempt(countButton, count);
}

async function search(wanted) {
  const q = searchForm.elements.q.value;
  forgetArea();
  find("#places").replaceChildren();
  remember({ q });
  const places = await ask(searchForm.action, { q });
  const buttons = places.map((place) => {
    const button = element("button", { type: "button" }, element("strong", {}, place.name), " ", element("span", { className: "muted" }, place.description));
    button.addEventListener("click", () => choose(q, place, button));
    return button;
  });
  find("#places").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  if (!places.length) throw new Error(`Wikipedia has no place called “${q}”. Try another spelling, or draw the area on the map.`);
  const index = Math.max(0, places.findIndex((place) => place.name === wanted));
  await choose(q, places[index], buttons[index]);
}

const startSearch = (wanted) => attempt(searchForm.querySelector("button"), () => search(wanted));

function resume(kept) {
  const sides = kept.get("bbox")?.split(",").map(Number) ?? [];
  if (sides.length !== 4 || !sides.every(Number.isFinite)) return searchForm.elements.q.value && startSearch(kept.get("place"));
  const bounds = boundsOf(sides);
  const { lat: latitude, lng: longitude } = bounds.getCenter();
  fit(map, bounds.pad(0.3));
  setArea(bounds);
  nameAfter({ name: kept.get("name") ?? "", position: { latitude, longitude } });
}

onSubmit("#find-place", () => startSearch());
onSubmit("#import", () => {
  attempt(find("#start"), async () => {
    const { label, cap, contact } = order.elements;
    await send("POST", order.action, { bbox, name: label.value, cap: cap.valueAsNumber, contact: contact?.value });
    location.assign(order.dataset.next);
  });
});
countButton.addEventListener("click", () => attempt(countButton, count));
find("#use-view").addEventListener("click", () => drawArea(map.getBounds().pad(-0.05)));
showExtent(map, null);
resume(new URLSearchParams(location.search));
