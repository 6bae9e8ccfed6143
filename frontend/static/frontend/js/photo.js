import { handleActions } from "./actions.js";
import { find, pageData } from "./dom.js";
import { createMap, near, pin } from "./map.js";

const position = pageData("position");
if (position) {
  const map = createMap(find(".map-frame"), { scrollWheelZoom: false }).setView(near(position), 16);
  pin(near(position), { kind: "estimate", label: "Where this photo was taken", interactive: false, keyboard: false }).addTo(map);
}
handleActions((button) => location.replace(button.dataset.next));
