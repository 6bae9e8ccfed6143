import { find } from "../dom.js";
import { area, createMap, fit, near, pin } from "../map.js";
import { choose, chosenPhoto, onChange, pictureUrl, store } from "./store.js";
import { account, standing } from "./words.js";

const MOST_THUMBNAILS = 60; // more would hide the map
export const DRAGGED_PHOTO = "application/x-album-photo";

/** Draws the album whenever it changes. `move(photo, point)` is called when a photo is dropped somewhere. */
export function createChart(move) {
  const frame = find(".map-frame");
  const showAll = frame.querySelector(".map-button");
  const map = createMap(frame).setView([25, 0], 1);
  const route = L.polyline([], { className: "route", interactive: false }).addTo(map);
  const details = L.layerGroup().addTo(map);
  const pins = new Map();
  let following = true; // until someone moves the map, it keeps every result in view
  let dragged = null;
  let meridian;

  const pointOf = (position) => near(position, (meridian ??= position.longitude));

  function frameAll() {
    const points = [...pins.values()].map(({ marker }) => marker.getLatLng());
    if (points.length) fit(map, L.latLngBounds(points), 18);
  }

  function addPin(photo, pictured, chosen) {
    const marker = pin(pointOf(photo.placement), {
      kind: standing(photo),
      label: `${photo.name}: ${account(photo)}`,
      size: chosen ? 56 : pictured ? 40 : 18,
      thumbnail: pictured && pictureUrl(photo, "thumbnail"),
      draggable: Boolean(store.album.controls),
      autoPan: true,
      keyboard: false, // the timeline has the same photos, in an order that makes sense
      zIndexOffset: chosen ? 1000 : 0,
    }).addTo(map);
    marker.getElement().setAttribute("role", "img");
    marker.on("click", () => choose(photo.id)).on("dragstart", () => (dragged = photo.id));
    return marker.on("dragend", async () => {
      await move(photo, marker.getLatLng());
      pins.get(photo.id).look = dragged = null; // a move that was refused springs back
      draw(store.album);
    });
  }

  function draw(album) {
    const placed = new Map(album.photos.filter((photo) => photo.placement).map((photo) => [photo.id, photo]));
    for (const id of new Set([...pins.keys(), ...placed.keys()])) {
      const photo = placed.get(id);
      const style = [album.total <= MOST_THUMBNAILS || id === store.chosen, id === store.chosen];
      const look = JSON.stringify([photo, style]);
      if (id === dragged || pins.get(id)?.look === look) continue;
      pins.get(id)?.marker.remove();
      if (photo) pins.set(id, { look, marker: addPin(photo, ...style) });
      else pins.delete(id);
    }
    route.setLatLngs(album.route.map(pointOf));
    details.clearLayers();
    const { placement, alternative } = chosenPhoto() ?? {};
    if (placement) area(pointOf(placement), placement.radius_m).addTo(details);
    if (alternative) area(pointOf(alternative), alternative.radius_m, "runner-up").addTo(details);
    showAll.hidden = !pins.size;
    if (following) frameAll();
  }

  for (const type of ["pointerdown", "wheel", "keydown"]) map.getContainer().addEventListener(type, () => (following = false), { passive: true });
  map.on("resize", () => following && frameAll());
  showAll.addEventListener("click", frameAll);
  frame.addEventListener("dragover", (event) => event.dataTransfer.types.includes(DRAGGED_PHOTO) && event.preventDefault());
  frame.addEventListener("drop", (event) => {
    const photo = store.album.photos.find(({ id }) => `${id}` === event.dataTransfer.getData(DRAGGED_PHOTO));
    if (!photo) return;
    event.preventDefault();
    following = false;
    move(photo, map.mouseEventToLatLng(event));
  });
  store.addEventListener("choose", () => {
    const { placement, alternative } = chosenPhoto();
    following = false;
    map.invalidateSize();
    if (alternative) fit(map, [pointOf(placement), pointOf(alternative)]);
    else if (placement) map.setView(pointOf(placement), Math.max(map.getZoom(), 16), { animate: false });
  });
  onChange(draw);
  return map;
}
