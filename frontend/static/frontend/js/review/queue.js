import { handleActions } from "../actions.js";
import { find, pageData } from "../dom.js";
import { area, createMap, fit, near, pin, showExtent } from "../map.js";
import { offerPlaces } from "../places.js";
import { redraw } from "../redraw.js";
import { namingIn, openDesk } from "./desk.js";
import { pickPoints, pointIn } from "./picking.js";

let [map, evidence] = [null, null];

function drawEvidence({ photo }, place, matches) {
  evidence?.remove();
  evidence = L.layerGroup().addTo(map);
  const placed = matches.filter((match) => match.photo.position);
  const anchor = place ?? photo?.position ?? placed[0]?.photo.position;
  if (!anchor) return showExtent(map, null);
  const bounds = L.latLngBounds([]);
  function add(position, options) {
    const point = near(position, anchor.longitude);
    pin(point, { keyboard: false, interactive: false, ...options }).addTo(evidence);
    if (position.radius_m) area(point, position.radius_m).addTo(evidence);
    bounds.extend(point.toBounds(2 * (position.radius_m ?? 0)));
  }
  for (const { photo: other, verified } of placed) {
    add(other.position, { kind: verified ? "supports" : "lookalike", label: other.name, size: 36, thumbnail: other.thumbnail_url });
  }
  if (photo?.position) add(photo.position, { kind: "own", label: "Its geotag", size: 16, zIndexOffset: 900 });
  if (place) add(place, { kind: "estimate", label: "The proposed position", zIndexOffset: 1000 });
  fit(map, bounds, 18);
}

/** Lets the form be filled by a place's name. Gives a function that reads it, as the API takes it. */
function offerSpots(form) {
  const { name, latitude, longitude } = form.elements;
  let spot = null;
  offerPlaces(find("#spot"), find("#spot").dataset.url, (chosen) => {
    spot = chosen.landmark && chosen;
    map.fitBounds(L.latLng(chosen.latitude, chosen.longitude).toBounds(2 * chosen.radius_m), { animate: false });
    if (!spot) return find(".map").focus(); // a town's middle is no photo's position
    [name.value, latitude.value, longitude.value] = [spot.landmark.name, spot.latitude, spot.longitude];
    form.dispatchEvent(new Event("input"));
    form.querySelector("button").focus({ preventScroll: true });
  });
  return () => {
    const position = pointIn(form);
    const unmoved = position.latitude === spot?.latitude && position.longitude === spot.longitude;
    const naming = name.value === spot?.landmark.name ? spot.landmark : { name: name.value };
    return { position, ...naming, radius_m: unmoved ? spot.radius_m : null };
  };
}

function toggleFixing() {
  const form = find("#fixing");
  form.hidden = !form.hidden;
  find("#fix").firstChild.textContent = form.hidden ? "Fix " : "Cancel ";
  const [first, second] = document.querySelectorAll("[data-fate]");
  if (first) for (const key of ["className", "textContent"]) [first[key], second[key]] = [second[key], first[key]];
  if (form.hidden) return find("#fix").focus();
  if (find("#spot")) find(".map-frame").scrollIntoView({ block: "start" });
  form.elements[0].focus({ preventScroll: true });
  form.elements[0].select?.();
}

function show() {
  const { seen, item } = pageData("shown");
  if (!item) return;
  const answer = (button, verb, body) => decide(button, `queue/${item.id}/${verb}/`, { seen, ...body });
  const form = find("#fixing");
  const chosen = () => item.candidates[find("[name=candidate]:checked")?.value];
  if (find(".map-frame")) {
    map = createMap(find(".map-frame"), { scrollWheelZoom: false, zoomAnimation: false });
    const draw = () => drawEvidence(item, chosen() ?? item.proposed_place, (chosen() ?? item).matches);
    find(".candidates")?.addEventListener("change", draw);
    draw();
  }
  if (find("#spot")) pickPoints(map, form);
  const fixed = find("#spot") ? offerSpots(form) : () => item.proposed_name && namingIn(form);
  find("#accept").onclick = () => {
    const { latitude, longitude } = chosen() ?? {};
    answer(find("#accept"), "accept", chosen() && { candidate: { latitude, longitude } });
  };
  for (const verb of ["reject", "skip"]) find(`#${verb}`).onclick = () => answer(find(`#${verb}`), verb);
  find("#fix").onclick = toggleFixing;
  form.onsubmit = (event) => {
    event.preventDefault();
    answer(form.querySelector("button"), "fix", fixed());
  };
}

// Heard on the whole page, as the map takes the focus when it is clicked or dragged.
document.addEventListener("keydown", ({ key }) => key === "Escape" && find("#fixing")?.hidden === false && toggleFixing());

const decide = openDesk(async () => {
  const old = map;
  await redraw();
  old?.remove();
  map = evidence = null;
  show();
  scrollTo(0, 0);
});
handleActions(() => {
  Object.assign(find("#unseen"), { className: "notice success", role: "status", textContent: "Visitors can now search the contributed photos." });
});
show();
