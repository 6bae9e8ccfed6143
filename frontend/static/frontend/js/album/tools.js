import { attempt } from "../actions.js";
import { counted, find, onSubmit } from "../dom.js";
import { change, deleteAlbum, onChange, ownLink, rules, store, url } from "./store.js";

function draw({ controls, photos, title, name }) {
  if (!controls) return;
  const fill = (input, value) => input === document.activeElement || (input.value = value);
  const open = photos.filter((photo) => photo.placement && !photo.accepted).length;
  const accept = controls.acceptable ? `Accept ${controls.acceptable} confident` : "Nothing to accept";
  Object.assign(find("#accept-all"), { textContent: accept, disabled: !controls.acceptable });
  Object.assign(find("#undo"), { title: controls.undo ? `Undo ${controls.undo}` : "", disabled: !controls.undo });
  find("#unaccepted").textContent = open ? `${counted(open, "result")} would be left out: not accepted yet.` : "";
  drawDownloads(controls.downloads);
  find("#tracks").textContent = controls.tracks.join(", ") || "No track";
  find("#remove-track").hidden = !controls.tracks.length;
  find("#own-link").value = ownLink();
  find("#shared").textContent = controls.share_url ? "Shared" : "Private";
  find("#share-field").hidden = !controls.share_url;
  find("#share-link").value = controls.share_url ? location.origin + controls.share_url : "";
  find("#share").textContent = controls.share_url ? "Revoke the link" : "Make a link to share";
  fill(find("#rename").words, title);
  find("#rename").words.placeholder = name;
}

/** An archive that would be empty is no link. */
function drawDownloads(offer) {
  for (const link of document.querySelectorAll("[data-export]")) {
    const { export: kind, program } = link.dataset;
    Object.assign(link, { role: "link", ariaDisabled: offer[kind] === 0 });
    if (offer[kind] === 0) link.removeAttribute("href");
    else link.href = url(`export/${kind}/${program ? `?program=${program}` : ""}`);
  }
  find("#no-sidecars").hidden = offer.sidecars > 0;
  find("#only-in-sidecars").hidden = !offer.only_in_sidecars;
}

export function handleTools() {
  async function run(button, work) {
    await attempt(button, work);
    draw(store.album);
    (button.disabled ? find(button.id === "undo" ? "#accept-all" : "#undo") : button).focus({ preventScroll: true });
  }
  const onClick = (selector, work) => find(selector).addEventListener("click", () => run(find(selector), work));
  const save = (button, details) => run(button, () => change("PATCH", "", details));

  onClick("#accept-all", () => change("POST", "accept/"));
  onClick("#undo", () => change("POST", "undo/"));
  onClick("#remove-track", () => change("DELETE", "track/"));
  onClick("#share", () => change(store.album.controls.share_url ? "DELETE" : "POST", "share/"));
  onClick("#delete", async () => {
    if (!confirm("Delete the album and every photo in it from the server? This cannot be undone.")) return;
    await deleteAlbum();
    location.replace(rules.home);
  });
  onSubmit("#rename", (form, button) => save(button, { title: form.words.value }));
  for (const link of ["#own-link", "#share-link"].map(find)) link.addEventListener("focus", () => link.select());
  new IntersectionObserver((seen) => find("#undo").classList.toggle("afloat", !seen.at(-1).isIntersecting)).observe(find(".undo-place"));
  onChange(draw);
}
