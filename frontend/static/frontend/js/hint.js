import { counted, find, kilometres } from "./dom.js";
import { get } from "./http.js";
import { area, clusterPin, createMap, fit, near, pin, pointAsHint, showExtent, viewAsHint } from "./map.js";
import { offerPlaces } from "./places.js";

const NAMES = ["hint_latitude", "hint_longitude", "hint_radius_m"];
const TAP_RADIUS_PX = 50; // a tap is only as exact as the map’s scale
const TOWN_AND_AROUND = 2; // people name a town for its outskirts too
const TYPED_RADIUS_M = 2000;
const PLACES_ZOOM = 14;
const BACKDROP = { interactive: false, keyboard: false }; // a tap on a pin marks the area there

/** Shows where the collection has photos. The map serves without them, so a failure is passed over. */
function showPhotos(map, url) {
  const pins = L.layerGroup().addTo(map);
  let pending = null;
  map.on("moveend", async () => {
    pending?.abort();
    pending = new AbortController();
    const view = new URLSearchParams({ bbox: map.getBounds().toBBoxString(), zoom: map.getZoom() });
    const reply = await get(`${url}?${view}`, { signal: pending.signal }).then((response) => response.json()).catch(() => null);
    if (!reply) return;
    pins.clearLayers();
    for (const cluster of reply.clusters) {
      clusterPin(near(cluster, map.getCenter().lng), cluster, { size: 32, label: counted(cluster.count, "photo"), raised: true, ...BACKDROP }).addTo(pins);
    }
  });
}

/** The "Choose an area" panel, which marks the `places` of an earlier answer. A plain query asks for no tiles. */
export function editHint(panel, fields, places) {
  const frame = panel.querySelector(".map-frame");
  let map = null;
  let circle = null;
  let typedRadius = "";

  function draw() {
    const [latitude, longitude, radius] = NAMES.map((name) => fields[name].valueAsNumber);
    const complete = Math.abs(latitude) <= 90 && Number.isFinite(longitude) && radius > 0;
    const begun = NAMES.some((name) => fields[name].value);
    for (const name of NAMES) fields[name].required = begun;
    find("#hint-summary").textContent = complete ? `within ${kilometres(radius)} km` : "everywhere";
    circle?.remove();
    circle = complete && map ? area([latitude, longitude], radius, "hint").addTo(map) : null;
    return complete;
  }

  /** The area is kept in the address, so that Back and a reload show what will be searched. */
  function keep() {
    const kept = draw() ? `?${new URLSearchParams(NAMES.map((name) => [name, fields[name].value]))}` : "";
    history.replaceState(null, "", location.pathname + kept);
  }

  function set(values) {
    for (const name of NAMES) fields[name].value = values[name] ?? "";
    keep();
  }

  const showArea = () => circle && fit(map, circle.getBounds());

  async function makeMap() {
    map = createMap(frame, { search: false });
    showPhotos(map, panel.dataset.clusters);
    showExtent(map, null);
    map.on("click", ({ latlng, containerPoint }) => {
      const reach = latlng.distanceTo(map.containerPointToLatLng(containerPoint.add([TAP_RADIUS_PX, 0])));
      set({ ...pointAsHint(latlng), hint_radius_m: typedRadius || Math.ceil(reach.toPrecision(2)) });
    });
    const points = places.map((place) => near(place, places[0].longitude));
    places.forEach(({ kind, label }, index) => pin(points[index], { kind, label, zIndexOffset: 1000, ...BACKDROP }).addTo(map));
    if (draw()) return showArea();
    if (points.length) return fit(map, L.latLngBounds(points), PLACES_ZOOM);
    const reply = await get(panel.dataset.extent).then((response) => response.json()).catch(() => null);
    if (reply && !circle) showExtent(map, reply.extent);
  }

  panel.addEventListener("toggle", () => panel.open && !map && makeMap());
  panel.querySelector("summary").addEventListener("click", () => requestAnimationFrame(() => panel.open && panel.scrollIntoView()));
  offerPlaces(find("#hint-place"), frame.dataset.placesUrl, ({ latitude, longitude, radius_m, kind }) => {
    set({ hint_latitude: latitude, hint_longitude: longitude, hint_radius_m: radius_m * (kind === "town" ? TOWN_AND_AROUND : 1) });
    showArea();
  });
  for (const name of NAMES) {
    fields[name].addEventListener("input", ({ target }) => {
      if (target === fields.hint_radius_m) typedRadius = target.value;
      else if (fields.hint_latitude.value && fields.hint_longitude.value) fields.hint_radius_m.value ||= TYPED_RADIUS_M;
      keep();
      showArea();
    });
  }
  panel.addEventListener("invalid", () => (panel.open = true), true);
  find("#hint-view").addEventListener("click", () => set(viewAsHint(map)));
  find("#hint-clear").addEventListener("click", () => set({}));
  find("#hint-done").addEventListener("click", () => {
    if (!NAMES.every((name) => fields[name].reportValidity())) return;
    panel.open = false;
    find("#chosen:not([hidden]) #submit, #hint summary").focus();
  });
  if (panel.open) makeMap();
  else draw();
}
