import { element } from "./dom.js";
import { get } from "./http.js";

const PAUSE_MS = 250;
const SVG = "http://www.w3.org/2000/svg";
let fields = 0;

/** Makes `input` offer places as a name is typed. `choose` is given {name, kind, latitude, longitude, radius_m}. */
export function offerPlaces(input, url, choose) {
  const list = element("ul", { id: `offered-${++fields}`, className: "offered", role: "listbox", ariaLabel: "Suggestions", hidden: true });
  Object.assign(input, { role: "combobox", ariaExpanded: false, ariaAutoComplete: "list", autocomplete: "off", spellcheck: false, maxLength: 200 });
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  let [places, shownFor, at, timer] = [[], "", 0, null];

  function show(found, words = "", message = "") {
    [places, shownFor] = [found, words];
    const options = found.map((place, index) => {
      const about = [place.kind, place.region && !place.name.includes(place.region) && place.region].filter(Boolean).join(" in ");
      return element("li", { id: `${list.id}-${index}`, role: "option", onclick: () => pick(place) }, place.name, " ", element("span", { className: "muted" }, about));
    });
    list.replaceChildren(...(message ? [element("li", { role: "option", ariaDisabled: true, className: "muted" }, message)] : options));
    input.ariaExpanded = !(list.hidden = !list.children.length);
    mark(0);
  }

  function mark(index) {
    at = places.length ? (index + places.length) % places.length : -1;
    places.forEach((_, each) => (list.children[each].ariaSelected = each === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  function pick(place) {
    input.value = "";
    show([]);
    choose(place);
  }

  async function search() {
    clearTimeout(timer);
    const q = input.value.trim();
    if (q.length < 2) return show([]);
    try {
      const found = await (await get(`${url}?${new URLSearchParams({ q })}`)).json();
      if (q === input.value.trim()) show(found, q, found.length ? "" : "Not found. Try the nearest town.");
    } catch (error) {
      show([], q, error.message);
    }
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  });
  input.addEventListener("keydown", async (event) => {
    if (event.key === "Escape" && list.hidden) return;
    event.stopPropagation(); // pages have shortcuts of their own
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Enter") event.preventDefault();
    if (step) mark(at + step);
    if (event.key === "Escape") show([]);
    if (event.key !== "Enter") return;
    if (shownFor !== input.value.trim()) await search();
    if (places[at]) pick(places[at]);
  });
  input.addEventListener("blur", () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the field would lose focus before the click
}

/** A magnifier on the map that opens into a search. It moves the map to the chosen place, then fires "place" on it. */
export function addPlaceSearch(map, { placesUrl, searchIcon }) {
  const picture = document.createElementNS(SVG, "svg");
  picture.classList.add("icon");
  picture.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", searchIcon);
  const button = element("button", { type: "button", title: "Go to a town or sight", ariaLabel: "Go to a town or sight" }, picture);
  const input = element("input", { type: "text", ariaLabel: "Town, sight or country", placeholder: "Town, sight or country", hidden: true });
  const box = element("div", { className: "place-search" }, button, input);
  button.addEventListener("click", () => {
    input.hidden = !input.hidden;
    input.focus();
  });
  offerPlaces(input, placesUrl, (place) => {
    input.hidden = true;
    button.focus();
    map.fitBounds(L.latLng(place.latitude, place.longitude).toBounds(place.radius_m * (place.kind === "sight" ? 0.6 : 2)), { animate: false });
    map.fire("place", { place });
  });
  L.DomEvent.disableClickPropagation(box).disableScrollPropagation(box);
  map.addControl(Object.assign(L.control({ position: "topleft" }), { onAdd: () => box }));
}
