import { find, onFiles } from "./dom.js";
import { get, send } from "./http.js";
import { linkYears } from "./years.js";

const PAUSE_MS = 300;
const NO_PHOTO = "0";
const form = find("#filters");
const { elements } = form;
const latest = {};

const given = () => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));

/** What is sought, in words and as a picture's matches. Empty if nothing is. */
export const sought = () => `${elements.q.value} ${elements.ids.value}`.trim();

/** The filter as the API's parameters, with `more`. The map's view is in it only if that is ticked. */
export function filter(map, more = {}) {
  const { in_view, ...parameters } = Object.fromEntries(given());
  return { ...parameters, ...(in_view && { bbox: map.getBounds().toBBoxString() }), ...more };
}

/** The reply, or null if a newer request to the same address has overtaken it. */
export async function ask(url, parameters) {
  const request = (latest[url] = get(`${url}?${new URLSearchParams(parameters)}`).then((response) => response.json()));
  await request.catch(() => {});
  return latest[url] === request ? request : null;
}

export function keepView(map) {
  const { lat, lng } = map.getCenter();
  history.replaceState(history.state, "", `#${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}`);
}

/** False if the address names no view. */
export function restoreView(map) {
  const kept = location.hash.slice(1).split("/").map(Number);
  return kept.length === 3 && kept.every(Number.isFinite) && Boolean(map.setView(kept.slice(1), kept[0]));
}

function fillFromAddress() {
  const kept = new URLSearchParams(location.search);
  for (const field of form.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = kept.get(field.name) === field.value;
    else field.value = kept.get(field.name) ?? "";
    if (field.selectedIndex === -1) field.selectedIndex = 0; // such as a source that has gone
    if (field.value) field.closest("details")?.setAttribute("open", "");
  }
}

function sayOfPicture(words) {
  find("#pictured").hidden = !words;
  find("#pictured span").textContent = words;
}

const showPicture = () => sayOfPicture(elements.ids.value && (elements.ids.value === NO_PHOTO ? "Nothing matches your picture" : "Matching your picture"));

function keepInAddress() {
  if (elements.order) elements.order.options[0].text = sought() ? "Best first" : "Last added";
  if (elements.looks) elements.looks.parentElement.hidden = !elements.q.value.trim();
  history.replaceState(history.state, "", Object.assign(new URL(location), { search: given() }));
}

/** Fills the filters from the address, and keeps them there, so that Back, reload and links all show the same list. */
export function openFinder(onChange) {
  let [typing, upload] = [null, null];

  function apply(again) {
    clearTimeout(typing);
    const before = location.search;
    keepInAddress();
    if (again || location.search !== before) onChange();
  }

  function setPicture(ids) {
    upload?.abort();
    elements.ids.value = ids;
    showPicture();
    apply();
  }

  onFiles(find("#picture"), async ([file]) => {
    upload?.abort();
    const { signal } = (upload = new AbortController());
    const body = new FormData();
    body.set("photo", file);
    sayOfPicture("Looking for your picture…");
    find("#problem").textContent = "";
    try {
      setPicture((await send("POST", find("#picture").dataset.url, body, undefined, { signal })).ids.join() || NO_PHOTO);
    } catch (error) {
      if (signal.aborted) return;
      showPicture();
      find("#problem").textContent = error.message;
    }
  });
  find("#pictured button").addEventListener("click", () => {
    setPicture("");
    elements.q.focus({ preventScroll: true });
  });
  form.addEventListener("input", ({ target }) => {
    clearTimeout(typing);
    if (target.type !== "number") typing = setTimeout(apply, PAUSE_MS); // half a year is no filter
  });
  form.addEventListener("change", () => apply());
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input[name]")) return;
    event.preventDefault();
    apply(true);
  });
  const typedEarly = elements.q.value;
  fillFromAddress();
  elements.q.value = typedEarly || elements.q.value;
  if (find(".years")) linkYears(find(".years"));
  showPicture();
  keepInAddress();
}
