import { element, find } from "../dom.js";
import { get } from "../http.js";
import { whileWorking } from "../working.js";
import { showCandidates, showRefusals } from "./fills.js";
import { paintOn } from "./painter.js";

const form = find("#retouch");
const photo = find("#photo");
const canvas = find("#paint");
let mask = null; // as it was when the fills were asked for
let busy = false;

await photo.decode();
Object.assign(canvas, { width: photo.naturalWidth, height: photo.naturalHeight });
const painter = paintOn(canvas, find("#brush"), find("#size"), ({ painted, canUndo }) => {
  find("#undo").disabled = !canUndo;
  find("#clear").disabled = find("#remove").disabled = !painted;
  showRefusals([]);
});

function setChoosing(choosing) {
  canvas.hidden = find("#painting").hidden = find("#lead").hidden = choosing;
  find("#choosing").hidden = find("#filled").hidden = !choosing;
}

/** Posts the form with the mask, and hands the reply to `receive`. */
async function ask(label, url, fields, receive) {
  if (busy) return;
  const body = new FormData(form);
  for (const field of Object.entries({ ...fields, mask })) body.set(...field);
  find("#problem").textContent = "";
  busy = canvas.inert = true;
  try {
    await whileWorking(label, async (signal) => receive(await get(url, { method: "POST", body, signal })));
  } catch (error) {
    find("#problem").textContent = error.message;
  }
  busy = canvas.inert = false;
  find("#problem:not(:empty), #refusals:not(:empty)")?.scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy) return;
  mask = await painter.mask();
  ask("Filling it in from other photos…", form.action, {}, async (response) => {
    const removal = await response.json();
    showRefusals(removal.parts);
    if (!removal.candidates.length) return;
    showCandidates(removal);
    setChoosing(true);
    find("#fills input").focus({ preventScroll: true });
  });
});

for (const button of form.querySelectorAll("[data-file-type]")) {
  button.addEventListener("click", () =>
    ask("Making the full-size picture…", form.dataset.download, { file_type: button.dataset.fileType }, async (response) => {
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: `${form.dataset.name.replace(/\.\w+$/, "")}-cleared.${button.dataset.suffix}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }),
  );
}

find("#undo").addEventListener("click", painter.undo);
find("#clear").addEventListener("click", painter.clear);
find("#before").addEventListener("change", (event) => (find("#filled").hidden = event.target.checked));
find("#again").addEventListener("click", () => {
  setChoosing(false);
  find("#size").focus({ preventScroll: true });
});
