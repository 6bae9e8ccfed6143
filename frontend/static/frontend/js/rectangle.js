import { pin } from "./map.js";

/** One rectangle on a map, drawn by two taps and resized by its corners. `onChange` gets each that a person makes.
 * Gives a function that shows other bounds, or with null none. */
export function editRectangle(map, { button, help, onChange }) {
  const shape = L.rectangle([[0, 0], [0, 0]], { className: "area", interactive: false });
  const corners = [0, 1].map(() => pin([0, 0], { kind: "corner", label: "Drag to resize", size: 24, draggable: true, keyboard: false }));
  const between = () => L.latLngBounds(corners.map((corner) => corner.getLatLng()));
  let tapsLeft = 0;

  function show(bounds) {
    if (!bounds) return [shape, ...corners].forEach((layer) => layer.remove());
    shape.setBounds(bounds).addTo(map);
    corners[0].setLatLng(bounds.getNorthWest()).addTo(map);
    corners[1].setLatLng(bounds.getSouthEast()).addTo(map);
    expectTaps(0);
  }

  function expectTaps(count) {
    tapsLeft = count;
    button.ariaPressed = count > 0;
    map.getContainer().classList.toggle("drawing", count > 0);
    help.textContent = ["", "Now tap the opposite corner.", "Tap one corner."][count];
  }

  let first = null;
  map.on("click", ({ latlng }) => {
    if (tapsLeft === 2) {
      first = latlng;
      show(L.latLngBounds(first, first));
      expectTaps(1);
    } else if (tapsLeft === 1) {
      show(L.latLngBounds(first, latlng));
      onChange(between());
    }
  });
  map.on("mousemove", ({ latlng }) => tapsLeft === 1 && shape.setBounds(L.latLngBounds(first, latlng)));
  for (const corner of corners) {
    corner.on("add", () => (corner.getElement().role = "img"));
    corner.on("drag", () => shape.setBounds(between())).on("dragend", () => onChange(between()));
  }
  button.addEventListener("click", () => expectTaps(2));
  return show;
}
