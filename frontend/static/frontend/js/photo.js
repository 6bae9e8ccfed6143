import { attempt, handleActions } from "./actions.js";
import { find, onSubmit, pageData } from "./dom.js";
import { send } from "./http.js";
import { createMap, near, pin } from "./map.js";

const position = pageData("position");
if (position) {
  const map = createMap(find(".map-frame"), { scrollWheelZoom: false }).setView(near(position), 16);
  pin(near(position), { kind: "estimate", label: "Where this photo was taken", interactive: false, keyboard: false }).addTo(map);
}
handleActions(({ dataset }) => (dataset.next ? location.replace(dataset.next) : location.reload()));

if (find("#edit")) {
  onSubmit("#edit", (form, button) => {
    const changed = [...form.querySelectorAll(".field input")].filter((input) => input.value !== input.defaultValue);
    const values = Object.fromEntries(changed.map(({ name, value }) => [name, name === "tags" ? value.split(";").filter((tag) => tag.trim()) : value]));
    if (!changed.length) return void (form.closest("details").open = false);
    attempt(button, async () => {
      await send("POST", form.action, { ...JSON.parse(form.dataset.about), ...values });
      location.reload();
    });
  });
}
