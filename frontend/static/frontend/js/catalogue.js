import { attempt } from "./actions.js";
import { counted, element, find, onSubmit, pageData } from "./dom.js";
import { send } from "./http.js";

const form = find("#catalogue");
const button = find("#import");
const meanings = Object.entries(pageData("meanings"));
// Kept in the history, so that a reload loses no choice.
let asked = history.state ?? { path: form.elements.path.value };
let latest = 0;

function columnRow({ name, meaning, examples }, index) {
  const id = `column-${index}`;
  const select = element("select", { id }, ...meanings.map(([value, label]) => element("option", { value }, label)));
  select.value = meaning;
  select.addEventListener("change", () => choose(name, select.value));
  const sample = element("p", { className: "small muted one-line" }, examples.join(" · ") || "Empty");
  return element(
    "li",
    { className: meaning ? "" : "unused" },
    element("div", {}, element("label", { htmlFor: id }, name), sample),
    element("div", { className: "field" }, select),
  );
}

/** Only a place may be spread over several columns. Any other meaning is taken from the column that had it. */
function choose(name, meaning) {
  const others = Object.entries(asked.columns).map(([other, had]) => [other, had === meaning && had !== "place" ? "" : had]);
  ask({ columns: Object.fromEntries([...others, [name, meaning]]) });
}

function show(preview) {
  const focused = document.activeElement.id;
  find("#columns").replaceChildren(...preview.columns.map(columnRow));
  find("#columns").hidden = !preview.columns.length;
  document.getElementById(focused)?.focus();
  find("#sheets").textContent = preview.sheets.map((name) => ` · ${name}`).join("");
  find("#outcome").hidden = false;
  find("#summary").hidden = Boolean(preview.refusal);
  for (const figure of form.querySelectorAll("[data-count]")) figure.textContent = preview[figure.dataset.count].toLocaleString("en-GB");
  find("#refusal").textContent = preview.refusal;
  find("#guess").textContent = preview.guesses.join(" ");
  find("#language").hidden = !preview.guesses.length && !asked.encoding;
  find("#troubles").hidden = !preview.problem_count;
  find("#none-found").hidden = preview.photos > 0;
  find("#trouble-count").textContent = counted(preview.problem_count, "problem") + (preview.problem_count > preview.problems.length ? ", beginning with these" : "");
  find("#problems").replaceChildren(...preview.problems.map((text) => element("li", {}, text)));
  button.textContent = `Import ${counted(preview.photos, "photo")}`;
  button.parentElement.hidden = !preview.photos;
}

function ask(change) {
  const turn = ++latest;
  asked = { ...asked, ...change };
  history.replaceState(asked, "");
  attempt(button, async () => {
    const preview = await send("POST", form.dataset.preview, asked).finally(() => (find("#reading").hidden = true));
    if (turn !== latest) return;
    asked.columns = preview.chosen;
    show(preview);
  });
}

form.elements.encoding.value = asked.encoding ?? "";
form.elements.encoding.addEventListener("change", ({ target }) => ask({ encoding: target.value }));
onSubmit("#catalogue", () => {
  attempt(button, async () => {
    await send("POST", form.action, asked);
    location.assign(form.dataset.next);
  });
});
ask();
