import { element } from "./dom.js";
import { area, createMap, fit, near, pin, popup, showExtent } from "./map.js";

const BLOT_PX = [9, 30]; // the radius of the least and of the most likely spot
const CLOSEST_ZOOM = 13;

/** The map of a guess: a blot wherever some of the probability lies, and a pin for each named place. */
export function drawGuess(frame, { answer, guess: { sure: isSure }, heat, hint }) {
  const map = createMap(frame, { scrollWheelZoom: false });
  const [best] = answer.guesses;
  const point = (position) => near(position, isSure ? best.longitude : 0);
  const all = L.latLngBounds([]);

  const most = Math.max(...heat.map(([, , chance]) => chance));
  for (const [latitude, longitude, chance] of heat) {
    const strength = Math.sqrt(chance / most);
    const radius = BLOT_PX[0] + strength * (BLOT_PX[1] - BLOT_PX[0]);
    L.circleMarker(point({ latitude, longitude }), { radius, className: "heat", fillOpacity: 0.04 + 0.36 * strength, interactive: false }).addTo(map);
  }
  for (const place of answer.guesses) {
    const label = `${place.name}, ${Math.min(Math.round(100 * place.confidence), 99)}%`;
    const link = place.wikipedia ? element("a", { href: place.wikipedia, target: "_blank", rel: "noopener noreferrer" }, label) : label;
    pin(point(place), { kind: "guess", label, size: place === best ? 22 : 14 }).bindPopup(popup(link)).addTo(map);
    all.extend(point(place));
  }
  if (answer.exif_location) pin(point(answer.exif_location), { kind: "own", label: "The file’s own position", size: 14 }).addTo(map);
  if (hint) area(point(hint), hint.radius_m, "hint").addTo(map);

  if (isSure) fit(map, area(point(best), best.radius_m, "guess").addTo(map.setView(point(best), 2)).getBounds(), CLOSEST_ZOOM);
  else fit(map, all, hint ? CLOSEST_ZOOM : 3);
  const close = map.getBounds();
  const toggle = frame.querySelector(".map-button");
  let showingAll = false;
  Object.assign(toggle, { hidden: false, textContent: "Whole world" }).addEventListener("click", () => {
    showingAll = !showingAll;
    if (showingAll) showExtent(map, null);
    else fit(map, close, CLOSEST_ZOOM, { padding: [0, 0] });
    toggle.textContent = showingAll ? "Zoom in" : "Whole world";
  });
}
