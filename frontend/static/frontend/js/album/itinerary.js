import { attempt } from "../actions.js";
import { isRunning, onCheck, showCheck } from "../check.js";
import { counted, element, find } from "../dom.js";
import { offerPlaces } from "../places.js";
import { call, onChange, refresh, store } from "./store.js";

const BUSY_MS = 900;
const panel = find("#itinerary");
let [timer, version, listed] = [null, null, ""];

function entry(stop) {
  const about = stop.stated ? "you named it" : `a guess, from ${counted(stop.photos, "photo")}`;
  const remove = element("button", { type: "button", className: "button quiet", ariaLabel: `Remove ${stop.name}` }, "Remove");
  remove.addEventListener("click", () => change(remove, "DELETE", `itinerary/${stop.id}/`).then(() => find("#add-stop").focus()));
  return element("li", {}, element("span", {}, stop.name, " ", element("span", { className: "small muted" }, about)), remove);
}

function outcome({ stops, working, check, checkable }) {
  if (working) return "Working out where the photos were taken…";
  if (!stops.length) return "The photos don’t show where the trip went. Name a town or country.";
  if (!checkable) return "No well-known sights lie there. Name a larger town, or the country.";
  return check?.state === "done" ? `The last check fetched ${counted(check.added, "photo")}. Another fetches more.` : "";
}

function show(plan) {
  const open = store.album.photos.some((photo) => !photo.placement?.confident);
  panel.hidden = !plan.available || !(open || plan.working || isRunning(plan.check));
  if (listed !== (listed = JSON.stringify(plan.stops))) panel.querySelector("ul").replaceChildren(...plan.stops.map(entry));
  find("#itinerary-status").textContent = outcome(plan);
  const form = find("#check");
  showCheck(form, plan.check);
  form.hidden = !isRunning(plan.check) && (plan.working || !plan.checkable);
  form.querySelector(".error").textContent = plan.check?.error ?? "";
  clearTimeout(timer);
  if (plan.working || isRunning(plan.check)) timer = setTimeout(() => load().then(refresh), BUSY_MS);
}

const load = () => call("GET", "itinerary/").then(show, () => (version = null));
const change = (control, method, path, body = {}) => attempt(control, async () => show(await call(method, path, body)), find("#itinerary-problem"));

if (panel) {
  onChange((album) => album.controls && version !== (version = album.version) && load());
  offerPlaces(find("#add-stop"), find(".map-frame").dataset.placesUrl, ({ id }) => {
    if (id) change(find("#add-stop"), "POST", "itinerary/", { id }).then(() => find("#add-stop").focus());
    else find("#itinerary-problem").textContent = "Give the name of a town, sight or country.";
  });
  onCheck(find("#check"), async (body) => show(await call("POST", "itinerary/check/", body)));
}
