import { get } from "../http.js";

/** The links in name_fields.html follow the name: a new one takes the gazetteer's entry for it, or has none. */

const PAUSE_MS = 250;
const LINKS = ["wikipedia", "geonames_id"];
const lookups = new WeakMap(); // the latest unfinished one of each form

/** Sets the links, or with no `entry` puts back those that it had. */
function link(form, entry, said = "") {
  for (const name of LINKS) form.elements[name].value = entry ? (entry[name] ?? "") : form.elements[name].defaultValue;
  const note = form.querySelector(".links-note");
  note.hidden = !said;
  note.firstElementChild.textContent = said;
  note.querySelector("button").hidden = LINKS.every((name) => !form.elements[name].defaultValue);
}

function follow(form, entry) {
  const had = LINKS.map((name) => form.elements[name].defaultValue);
  if (entry?.wikipedia && entry.wikipedia === had[0]) link(form, null);
  else if (entry) link(form, entry, `Linked to “${entry.name}”.`);
  else link(form, {}, had.some(Boolean) ? "No place nearby has this name, so the links are cleared." : "");
}

function lookUp(form) {
  const { value, defaultValue, dataset } = form.elements.name;
  const name = value.trim();
  const isLatest = () => lookups.get(form) === lookup;
  const lookup = new Promise((resolve) => setTimeout(resolve, PAUSE_MS))
    .then(async () => {
      if (!isLatest()) return;
      if (name === defaultValue) return link(form, null);
      const { entry } = name ? await (await get(`${dataset.entry}?${new URLSearchParams({ name })}`)).json() : {};
      if (isLatest()) follow(form, entry);
    })
    .catch(() => isLatest() && link(form, {}, "The name could not be looked up, so the links are cleared."))
    .finally(() => isLatest() && lookups.delete(form));
  lookups.set(form, lookup);
}

/** From now on the links are the curator's own. */
function leaveLinks(form) {
  form.dataset.ownLinks = true;
  lookups.delete(form);
  form.querySelector(".links-note").hidden = true;
}

document.addEventListener("input", ({ target: { form, name } }) => {
  if (!form?.querySelector("[data-entry]")) return;
  if (LINKS.includes(name)) leaveLinks(form);
  else if (name === "name" && !form.dataset.ownLinks) lookUp(form);
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".links-note button")) return;
  link(target.form, null);
  leaveLinks(target.form);
});

// Saving waits for the lookup, or a quick Enter would keep the old article.
document.addEventListener(
  "submit",
  (event) => {
    const lookup = lookups.get(event.target);
    if (!lookup) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    lookup.then(() => event.target.isConnected && event.target.requestSubmit(event.submitter));
  },
  { capture: true },
);
