import { credit } from "./credit.js";
import { element, find, pageData } from "./dom.js";
import { createMap, fit, near, pin, popup } from "./map.js";
import { playScenes } from "./scene.js";

const FRAMED_M = 600; // a stray geotag must not shrink the rest to a dot
const landmark = pageData("landmark");
const standpoints = new Map();

function drawMap(frame) {
  const map = createMap(frame, { scrollWheelZoom: false });
  const middle = near(landmark.position);
  const bounds = middle.toBounds(40);
  for (const photo of landmark.photos.filter(({ position }) => position)) {
    const point = near(photo.position, middle.lng);
    const label = photo.title || photo.name;
    const picture = element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" });
    const link = element("a", { href: find(`#photo-${photo.id} .card-photo`).href }, picture, label);
    const marker = pin(point, { kind: photo.heading === null ? "standpoint" : "standpoint headed", label, size: 16, keyboard: false });
    marker.on("add", () => {
      marker.getElement().role = "img";
      marker.getElement().style.setProperty("--heading", `${photo.heading ?? 0}deg`);
    });
    standpoints.set(photo.id, marker.bindPopup(popup(link, credit(photo))).addTo(map));
    if (point.distanceTo(middle) < FRAMED_M) bounds.extend(point);
  }
  fit(map, bounds);
}

function showPhoto(photo) {
  find("#scene-credit").replaceChildren(element("span", { className: "one-line" }, photo.title || photo.name), credit(photo));
  for (const [id, marker] of standpoints) {
    marker.getElement().classList.toggle("current", id === photo.id);
    marker.setZIndexOffset(id === photo.id ? 1000 : 0);
  }
}

if (landmark.position) drawMap(find(".landmark-map .map-frame"));
if (landmark.views.length) {
  const setView = playScenes(find("#scene"), { button: find("#play"), slider: find("#frame"), onShow: showPhoto });
  const buttons = [...document.querySelectorAll("#views button")];
  const choose = (index) => {
    buttons.forEach((button, other) => (button.ariaPressed = other === index));
    setView(landmark.views[index]);
  };
  buttons.forEach((button, index) => button.addEventListener("click", () => choose(index)));
  choose(0);
}
