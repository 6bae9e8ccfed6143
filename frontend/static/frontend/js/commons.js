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
const showArea = editRectangle(map, { button: find("#draw"), help: find("#draw-help"), onChange: setArea });
let bbox = null;

const ask = (url, parameters) => send("GET", `${url}?${new URLSearchParams(parameters)}`);

function setArea(bounds) {
  bbox = bounds.toBBoxString();
  showArea(bounds);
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
  } catch (error) {
    available.textContent = "Your area";
    throw error;
  }
}

function choose(place, button) {
  for (const other of document.querySelectorAll("#places button")) other.ariaPressed = other === button;
  const [west, south, east, north] = place.bbox;
  const bounds = L.latLngBounds([south, west], [north, east]);
  fit(map, bounds.pad(0.3));
  setArea(bounds);
  order.elements.label.value = place.name;
  return attempt(countButton, count);
}

async function search() {
  const q = searchForm.elements.q.value;
  const places = await ask(searchForm.action, { q });
  const buttons = places.map((place) => {
    const button = element("button", { type: "button" }, element("strong", {}, place.name), " ", element("span", { className: "muted" }, place.description));
    button.addEventListener("click", () => choose(place, button));
    return button;
  });
  find("#places").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  if (!places.length) throw new Error(`Wikipedia has no place called “${q}”. Try another spelling, or draw the area on the map.`);
  await choose(places[0], buttons[0]);
}

onSubmit("#find-place", () => attempt(searchForm.querySelector("button"), search));
onSubmit("#import", () => {
  attempt(find("#start"), async () => {
    const { label, cap, contact } = order.elements;
    await send("POST", order.action, { bbox, name: label.value, cap: cap.valueAsNumber, contact: contact?.value });
    location.assign(order.dataset.next);
  });
});
countButton.addEventListener("click", () => attempt(countButton, count));
find("#use-view").addEventListener("click", () => setArea(map.getBounds().pad(-0.05)));
showExtent(map, null);
if (searchForm.elements.q.value) searchForm.requestSubmit();
