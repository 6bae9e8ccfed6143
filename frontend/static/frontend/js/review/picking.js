import { pin } from "../map.js";

export const pointIn = ({ elements }) => ({ latitude: elements.latitude.valueAsNumber, longitude: elements.longitude.valueAsNumber });

/** While `form` (point_fields.html) is shown, a click on the map fills it in, and a pin follows it. */
export function pickPoints(map, form) {
  const marker = pin([0, 0], { kind: "runner-up", label: "Your position", interactive: false, keyboard: false, zIndexOffset: 2000 });
  map.on("click", ({ latlng }) => {
    if (!form.offsetParent) return;
    form.elements.latitude.value = latlng.lat.toFixed(6);
    form.elements.longitude.value = latlng.wrap().lng.toFixed(6);
    marker.setLatLng(latlng).addTo(map);
  });
  map.on("keydown", ({ originalEvent: { key, target } }) => {
    if (key === "Enter" && target === map.getContainer() && form.offsetParent) form.requestSubmit(); // the click took the focus
  });
  form.addEventListener("input", () => {
    const { latitude, longitude } = pointIn(form);
    if (form.checkValidity()) map.panInside(marker.setLatLng([latitude, longitude]).addTo(map).getLatLng());
  });
  form.addEventListener("reset", () => marker.remove());
}
