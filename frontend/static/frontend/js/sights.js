import { credit, credited } from "./credit.js";
import { counted, element, find } from "./dom.js";
import { ask, filter } from "./finder.js";
import { near, pin } from "./map.js";

const SIZE_PX = 56;
const LIFT_PX = 40; // clear of the marker of the photos that were taken there
const ROOM_PX = [140, 90]; // for a marker and its name
const LISTED = 3; // until all are asked for, so that the photos stay in sight

const nameOf = (landmark) => landmark.name || "Unnamed landmark";

/** Explore's landmarks: markers and a list, for the map's view or for what is typed. Gives the function that loads them. */
export function showLandmarks(map, urls) {
  const markers = L.layerGroup().addTo(map);
  const all = find("#all-landmarks");
  const pageOf = (landmark) => urls.landmark.replace("/0/", `/${landmark.id}/`);
  let found = [];
  let listedInFull = null;

  /** The most photographed come first, and win the room. */
  function mark() {
    markers.clearLayers();
    const taken = [];
    for (const landmark of found.filter(({ position }) => position)) {
      const point = near(landmark.position, map.getCenter().lng);
      const { x, y } = map.latLngToContainerPoint(point);
      if (taken.some((other) => Math.abs(other.x - x) < ROOM_PX[0] && Math.abs(other.y - y) < ROOM_PX[1])) continue;
      taken.push({ x, y });
      const options = { kind: "landmark", size: SIZE_PX, thumbnail: landmark.photo.thumbnail_url, zIndexOffset: 1000 };
      const onOpen = () => location.assign(pageOf(landmark));
      const marker = pin(point, { ...options, label: credited(nameOf(landmark), landmark.photo), onOpen }).addTo(markers);
      marker.getElement().style.marginTop = `${-SIZE_PX - LIFT_PX}px`;
      if (landmark.name) marker.getElement().append(element("span", { className: "pin-name one-line" }, landmark.name));
    }
  }

  function row(landmark) {
    const link = element("a", { href: pageOf(landmark) }, nameOf(landmark));
    const about = element("p", { className: "small muted" }, counted(landmark.photo_count, "photo"));
    const picture = element("img", { src: landmark.photo.thumbnail_url, alt: "", loading: "lazy" });
    return element("li", {}, picture, element("div", {}, element("h3", {}, link), about, credit(landmark.photo)));
  }

  function list(most) {
    find("#landmarks").replaceChildren(...found.slice(0, most).map(row));
    all.hidden = found.length <= most;
    all.textContent = `Show ${counted(found.length - most, "more landmark")}`;
  }

  all.addEventListener("click", () => {
    listedInFull = location.search;
    list(Infinity);
    find("#landmarks").children[LISTED].querySelector("a").focus();
  });

  return async function load() {
    const { q = "", has_position, year_from, year_to, source, ids } = filter(map);
    const reply = await ask(urls.landmarks, { q, bbox: map.getBounds().toBBoxString(), unplaced: Boolean(has_position) });
    if (!reply) return;
    found = year_from || year_to || source || ids ? [] : reply; // their covers and counts would not pass these
    list(listedInFull === location.search ? Infinity : LISTED);
    mark();
  };
}
