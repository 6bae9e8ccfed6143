import { element } from "./dom.js";
import { addPlaceSearch } from "./places.js";

const MAX_ZOOM = 19;
const RAISED_PX = 12; // a raised pin points down at its place, which leaves that free for another
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** A map in a `parts/map.html` frame. With no tiles it still has a grid and a scale. */
export function createMap(frame, { search = true, ...options } = {}) {
  const map = L.map(frame.querySelector(".map"), { minZoom: 1, maxZoom: 21, worldCopyJump: true, ...options });
  map.attributionControl.setPrefix(false);
  L.control.scale({ imperial: false }).addTo(map);
  if (search) addPlaceSearch(map, frame.dataset);
  const Graticule = L.GridLayer.extend({ createTile: () => element("div", { className: "graticule" }) });
  new Graticule().addTo(map);
  const resizing = new ResizeObserver(() => map.invalidateSize());
  resizing.observe(frame);
  map.on("unload", () => resizing.disconnect());
  if (frame.dataset.tiles) addTiles(map, frame);
  return map;
}

function addTiles(map, frame) {
  const notice = frame.querySelector(".map-notice");
  const attribution = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';
  let failed = false;
  L.tileLayer(frame.dataset.tiles, { attribution, className: "street-tiles", maxNativeZoom: MAX_ZOOM, maxZoom: 21 })
    .on("loading", () => (failed = false))
    .on("tileerror", () => (failed = true))
    .on("load", () => (notice.hidden = !failed))
    .addTo(map);
}

/** A position on the copy of the world nearest to `longitude`, so that neighbours across 180 are drawn together. */
export function near(position, longitude = position.longitude) {
  return L.latLng(position.latitude, position.longitude + 360 * Math.round((longitude - position.longitude) / 360));
}

export function pin(point, { kind, label, size = 20, thumbnail, badge, raised, onOpen, ...options }) {
  const content = element("div");
  content.style.display = "contents";
  if (thumbnail) content.append(element("img", { src: thumbnail, alt: "" }));
  if (badge) content.append(element("span", { className: "count" }, badge));
  const above = raised && { className: `pin raised ${kind}`, iconAnchor: [size / 2, size + RAISED_PX], popupAnchor: [0, -size] };
  const icon = L.divIcon({ className: `pin ${kind}`, html: content, iconSize: [size, size], ...above });
  const marker = L.marker(point, { icon, title: label, riseOnHover: true, ...options });
  if (onOpen) marker.on("click", onOpen).on("keypress", ({ originalEvent }) => originalEvent.key === "Enter" && onOpen());
  return marker.on("add", () => Object.assign(marker.getElement(), { ariaLabel: label, role: marker.options.keyboard ? "button" : "img" }));
}

/** A photo that stands for `count` photos. */
export function clusterPin(point, { photo, count }, options) {
  return pin(point, { kind: "cluster", size: 44, thumbnail: photo.thumbnail_url, badge: count > 1 && compact.format(count), ...options });
}

export const area = (point, radius, kind = "") => L.circle(point, { radius, className: `area ${kind}`, interactive: false });

/** Leaflet reads a string as markup, so popups are always given as elements. */
export const popup = (...children) => element("div", { className: "popup" }, ...children);

export function fit(map, bounds, maxZoom = MAX_ZOOM, options = {}) {
  map.fitBounds(bounds, { padding: [32, 32], maxZoom, animate: false, ...options });
}

/** The hint fields for the smallest circle that holds the map's view. */
export function viewAsHint(map) {
  const centre = map.getCenter();
  const view = map.getBounds();
  const corners = [view.getNorthEast(), view.getSouthEast()];
  const halfTheWorld = Math.PI * L.CRS.Earth.R;
  const radius = view.getEast() - view.getWest() >= 360 ? halfTheWorld : Math.max(...corners.map((corner) => centre.distanceTo(corner)));
  return { ...pointAsHint(centre), hint_radius_m: Math.ceil(radius) };
}

export const pointAsHint = (point) => ({ hint_latitude: point.lat.toFixed(5), hint_longitude: point.wrap().lng.toFixed(5) });

/** Shows `extent`, which is [west, south, east, north] or null for the whole world. */
export function showExtent(map, extent, options) {
  if (!extent) return map.setView([25, 0], map.getSize().y > 430 ? 2 : 1); // a smaller world would leave bands above and below
  const [west, south, east, north] = extent;
  fit(map, [[south, west], [north, east]], 17, options);
}
