import { attempt } from "../actions.js";
import { find, onSubmit } from "../dom.js";
import { offerPlaces } from "../places.js";
import { change, choose, chosenPhoto, onChange, pictureUrl, store } from "./store.js";
import { account, MOMENT, timeOf, wallClock } from "./words.js";

const panel = find("#chosen");

/** A photo's own position gives way only to a yes for that very photo. */
async function decide(photo, decision, more = {}) {
  const replacing = Boolean(photo.own) && ["accept", "place"].includes(decision);
  if (replacing && !photo.decided && !confirm(`${photo.name} has a position of its own. Replace it in downloads? The original is not changed.`)) return;
  await change("POST", `photos/${photo.id}/`, { decision, replace_own: replacing, ...more });
}

export const move = (photo, point) => attempt(find("#place"), () => decide(photo, "place", { latitude: point.lat, longitude: point.lng }));

function draw(album) {
  const photo = chosenPhoto();
  panel.hidden = !photo;
  panel.parentElement.classList.toggle("aiming", Boolean(photo && !photo.error && album.controls));
  if (!photo) return;
  const [link, picture] = [find("#chosen-preview"), find("#chosen-preview img")];
  link.style.visibility = photo.error ? "hidden" : "";
  if (!photo.error && link.getAttribute("href") !== pictureUrl(photo, "preview")) {
    link.href = pictureUrl(photo, "preview");
    picture.src = pictureUrl(photo, "thumbnail");
  }
  find("#chosen-name").textContent = photo.name;
  find("#chosen-how").textContent = [photo.landmark, account(photo)].filter(Boolean).join(" · ");
  find("#chosen-twins").textContent = photo.twins.length ? `The same shot as ${photo.twins.join(", ")}` : "";
  const [when, where] = find("#chosen-facts").children;
  when.textContent = photo.taken ? wallClock(timeOf(photo, album), MOMENT) : "";
  where.textContent = photo.placement ? `${photo.placement.latitude.toFixed(5)}, ${photo.placement.longitude.toFixed(5)}` : "";
  find("#chosen-doubt").textContent = photo.alternative ? "What it shows was recognised somewhere else: the dashed circle." : (photo.placement?.doubt ?? "");
  find("#accept").textContent = photo.alternative ? "Use the recognised place" : "Accept";
  const offered = {
    "#accept": photo.alternative || (photo.placement && !photo.accepted),
    "#place": !photo.error,
    "#naming": !photo.error,
    "#typing": !photo.error,
    "#reject": photo.placement && !photo.accepted,
    "#reset": photo.decided,
  };
  for (const [selector, shown] of Object.entries(offered)) find(selector).hidden = !shown;
}

/** The panel for one photo, with every way of placing it that needs no dragging. */
export function handleChosen(map) {
  const on = (selector, work) =>
    find(selector).addEventListener("click", async () => {
      await attempt(find(selector), () => work(chosenPhoto()));
      find(find(selector).hidden ? "#chosen-name" : selector).focus({ preventScroll: true });
    });
  for (const decision of ["accept", "reject", "reset"]) on(`#${decision}`, (photo) => decide(photo, decision));
  on("#place", (photo) => move(photo, map.getCenter()));
  on("#remove", (photo) => confirm(`Remove ${photo.name} from the album? This cannot be undone.`) && change("DELETE", `photos/${photo.id}/`));
  onSubmit("#typing form", async (typed) => {
    await move(chosenPhoto(), { lat: typed.latitude.valueAsNumber, lng: typed.longitude.valueAsNumber });
    choose(store.chosen);
  });
  // The place's own extent is the radius, so that a town does not pass for a street corner.
  offerPlaces(find("#naming input"), find(".map-frame").dataset.placesUrl, async ({ latitude, longitude, radius_m }) => {
    await attempt(find("#place"), () => decide(chosenPhoto(), "place", { latitude, longitude, radius_m }));
    choose(store.chosen);
    map.fitBounds(L.latLng(latitude, longitude).toBounds(2 * radius_m), { animate: false });
  });

  function close() {
    const tile = document.getElementById(`photo-${store.chosen}`);
    choose(null);
    tile?.focus();
  }
  find("#chosen-close").addEventListener("click", close);
  panel.parentElement.addEventListener("keydown", ({ key }) => key === "Escape" && !panel.hidden && close());
  store.addEventListener("choose", () => {
    find("#chosen-name").focus({ preventScroll: true });
    panel.parentElement.scrollIntoView({ block: "nearest" });
  });
  onChange(draw);
}
