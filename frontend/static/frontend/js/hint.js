import { find, kilometres } from "./dom.js";
import { get } from "./http.js";
import { area, createMap, fit, pointAsHint, showExtent, viewAsHint } from "./map.js";

const NAMES = ["hint_latitude", "hint_longitude", "hint_radius_m"];
const TAP_RADIUS_PX = 50; // a tap is only as exact as the map’s scale
const TOWN_AND_AROUND = 2; // people name a town for its outskirts too

/** The "Choose an area" panel. Its map is made on first opening, so a plain query asks for no tiles. */
export function editHint(panel, fields) {
  let map = null;
  let circle = null;
  let typedRadius = "";

  function draw() {
    const [latitude, longitude, radius] = NAMES.map((name) => fields[name].valueAsNumber);
    const complete = Math.abs(latitude) <= 90 && Number.isFinite(longitude) && radius > 0;
    find("#hint-summary").textContent = complete ? `within ${kilometres(radius)} km` : "everywhere";
    circle?.remove();
    circle = complete && map ? area([latitude, longitude], radius, "hint").addTo(map) : null;
  }

  function set(values) {
    for (const name of NAMES) fields[name].value = values[name] ?? "";
    draw();
  }

  async function open() {
    if (map || !panel.open) return;
    map = createMap(panel.querySelector(".map-frame"));
    showExtent(map, null);
    map.on("click", ({ latlng, containerPoint }) => {
      const reach = latlng.distanceTo(map.containerPointToLatLng(containerPoint.add([TAP_RADIUS_PX, 0])));
      set({ ...pointAsHint(latlng), hint_radius_m: typedRadius || Math.ceil(reach.toPrecision(2)) });
    });
    map.on("place", ({ place }) => set({ hint_latitude: place.latitude, hint_longitude: place.longitude, hint_radius_m: place.radius_m * (place.kind === "town" ? TOWN_AND_AROUND : 1) }));
    draw();
    if (circle) fit(map, circle.getBounds());
    else showExtent(map, (await (await get(panel.dataset.extent)).json()).extent);
  }

  panel.addEventListener("toggle", open);
  panel.addEventListener("input", draw);
  fields.hint_radius_m.addEventListener("input", ({ target }) => (typedRadius = target.value));
  panel.addEventListener("invalid", () => (panel.open = true), true);
  find("#hint-view").addEventListener("click", () => set(viewAsHint(map)));
  find("#hint-clear").addEventListener("click", () => set({}));
  find("#hint-done").addEventListener("click", () => {
    panel.open = false;
    find("#chosen:not([hidden]) #submit, #hint summary").focus();
  });
  draw();
  open();
}
