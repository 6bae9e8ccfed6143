import { counted, find } from "../dom.js";
import { area, createMap, fit, near, pin } from "../map.js";
import { choose, chosenPhoto, onChange, pictureUrl, store } from "./store.js";
import { account, standing } from "./words.js";

const MOST_THUMBNAILS = 60; // more would hide the map
const SIZES = { chosen: 56, pictured: 40, plain: 18 };
const PILE_PX = 34; // pins nearer than this become one
const CLOSEST_ZOOM = 19;
const BY_NEED = ["unsure", "confident", "settled"];
export const DRAGGED_PHOTO = "application/x-album-photo";

const placedPhotos = () => store.album?.photos.filter((photo) => photo.placement) ?? [];

/** Draws the album whenever it changes. `move(photo, point)` is called when a photo is dropped somewhere. */
export function createChart(move) {
  const frame = find(".map-frame");
  const showAll = frame.querySelector(".map-button");
  const map = createMap(frame).setView([25, 0], 1);
  const route = L.polyline([], { className: "route", interactive: false }).addTo(map);
  const track = L.polyline([], { className: "doubted-track", interactive: false }).addTo(map);
  const details = L.layerGroup().addTo(map);
  const pins = new Map();
  let following = true; // until someone moves the map, it keeps every result in view
  let dragged = null;
  let chosenSpot = "";
  let meridian;

  const pointOf = (position) => near(position, (meridian ??= position.longitude));

  function frameAll() {
    const points = [...placedPhotos().map((photo) => pointOf(photo.placement)), ...track.getLatLngs()];
    if (points.length) fit(map, L.latLngBounds(points), 18);
  }

  /** The photos of each pin, at this zoom. The chosen one has a pin to itself. */
  function piles() {
    const found = [];
    for (const photo of placedPhotos()) {
      const at = map.project(pointOf(photo.placement));
      const alone = [store.chosen, dragged].includes(photo.id);
      const pile = !alone && found.find((each) => !each.alone && each.at.distanceTo(at) < PILE_PX);
      if (pile) pile.photos.push(photo);
      else found.push({ at, alone, photos: [photo] });
    }
    return new Map(found.map(({ photos }) => [photos[0].id, photos]));
  }

  function open(photos) {
    const bounds = L.latLngBounds(photos.map((photo) => pointOf(photo.placement)));
    const zoom = map.getZoom();
    if (zoom < CLOSEST_ZOOM) fit(map, bounds, CLOSEST_ZOOM, { padding: [60, 60] });
    if (map.getZoom() > zoom) return;
    choose((photos.find(({ id }) => id > store.chosen) ?? photos[0]).id); // no zoom parts these, so they take turns
  }

  function addPin(photos, style) {
    const [photo] = photos;
    const many = photos.length > 1;
    const marker = pin(pointOf(photo.placement), {
      kind: BY_NEED.find((kind) => photos.some((each) => standing(each) === kind)),
      label: many ? counted(photos.length, "photo") : `${photo.name}: ${account(photo)}`,
      size: SIZES[style],
      thumbnail: style !== "plain" && pictureUrl(photo, "thumbnail"),
      badge: many && `${photos.length}`,
      draggable: Boolean(store.album.controls) && !many,
      autoPan: true,
      keyboard: false, // the timeline has the same photos, in an order that makes sense
      zIndexOffset: style === "chosen" ? 1000 : 0,
    }).addTo(map);
    if (many) return marker.on("click", () => open(photos));
    marker.on("click", () => choose(photo.id)).on("dragstart", () => (dragged = photo.id));
    return marker.on("dragend", async () => {
      await move(photo, marker.getLatLng());
      pins.get(photo.id).look = dragged = null; // a move that was refused springs back
      draw(store.album);
    });
  }

  function drawPins() {
    const placed = piles();
    for (const id of new Set([...pins.keys(), ...placed.keys()])) {
      const photos = placed.get(id);
      const style = id === store.chosen ? "chosen" : placed.size <= MOST_THUMBNAILS || photos?.length > 1 ? "pictured" : "plain";
      const look = JSON.stringify([photos, style]);
      if (id === dragged || pins.get(id)?.look === look) continue;
      pins.get(id)?.marker.remove();
      if (photos) pins.set(id, { look, marker: addPin(photos, style) });
      else pins.delete(id);
    }
  }

  function draw(album) {
    route.setLatLngs(album.route.map(pointOf));
    track.setLatLngs((album.controls?.track ?? []).map(pointOf));
    details.clearLayers();
    const { placement, alternative } = chosenPhoto() ?? {};
    if (placement) area(pointOf(placement), placement.radius_m, standing(chosenPhoto())).addTo(details);
    const spot = placement ? `${store.chosen} ${pointOf(placement)}` : "";
    const moved = spot && spot !== chosenSpot; // by a change of clock, say
    if (moved && !map.getBounds().contains(pointOf(placement))) map.panTo(pointOf(placement), { animate: false });
    chosenSpot = spot;
    if (alternative) area(pointOf(alternative), alternative.radius_m, "runner-up").addTo(details);
    if (following) frameAll();
    drawPins();
    showAll.hidden = !pins.size && track.isEmpty();
  }

  for (const type of ["pointerdown", "wheel", "keydown"]) map.getContainer().addEventListener(type, () => (following = false), { passive: true });
  map.on("zoomend", drawPins);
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
