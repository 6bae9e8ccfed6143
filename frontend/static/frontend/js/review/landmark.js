import { attempt } from "../actions.js";
import { counted, element, find, pageData } from "../dom.js";
import { get } from "../http.js";
import { redraw } from "../redraw.js";
import { namingIn, openDesk } from "./desk.js";

const live = find("#live");
const decide = openDesk(redraw);
const chosen = () => [...live.querySelectorAll("#members :checked")].map((box) => Number(box.value));
const HIDES = "This landmark is hidden. Merging hides the other one too, so visitors no longer find it. Merge anyway?";
const BODIES = {
  hide: () => ({ hidden: !pageData("shown").hidden }),
  cover: () => ({ photo_id: chosen()[0] }),
  split: () => ({ photo_ids: chosen() }),
  "take-out": () => ({ photo_ids: chosen() }),
};

function edit(button, verb, body) {
  const { id, seen } = pageData("shown");
  return decide(button, `landmarks/${id}/${verb}/`, { seen, ...body });
}

function candidate({ id, name, photo, photo_count }) {
  const label = name || "Unnamed landmark";
  const button = element("button", { type: "button", className: "button", ariaLabel: `Merge ${label}` }, "Merge");
  button.dataset.other = id;
  const text = element("span", {}, element("a", { href: `../${id}/` }, label), " ", element("span", { className: "small muted" }, counted(photo_count, "photo")));
  return element("li", {}, element("img", { src: photo.thumbnail_url, alt: "" }), text, button);
}

async function search(form) {
  const found = await (await get(`${live.dataset.search}?${new URLSearchParams(new FormData(form))}`)).json();
  const others = found.filter(({ id }) => id !== pageData("shown").id);
  find("#others").replaceChildren(...(others.length ? others.map(candidate) : [element("li", {}, "No other landmark has that name.")]));
}

live.addEventListener("click", ({ target }) => {
  if (Object.hasOwn(BODIES, target.id)) edit(target, target.id, BODIES[target.id]());
  if (target.dataset.other && (!pageData("shown").hidden || confirm(HIDES))) edit(target, "merge", { other_id: Number(target.dataset.other) });
});
live.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  if (event.target.id === "naming") edit(button, "rename", namingIn(event.target));
  else attempt(button, () => search(event.target));
});
live.addEventListener("change", () => {
  const count = chosen().length;
  find("#selection").hidden = !count;
  find("#selected").textContent = `${counted(count, "photo")} selected`;
  find("#cover").hidden = count !== 1;
  find("#split").hidden = count < 2;
});
