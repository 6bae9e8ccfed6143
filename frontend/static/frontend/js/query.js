import { attempt } from "./actions.js";
import { find, onDrop, onFiles, pageData } from "./dom.js";
import { editHint } from "./hint.js";
import { send } from "./http.js";
import { editRegion } from "./region.js";
import { whileWorking } from "./working.js";

const form = find("#query");
const preview = find("#preview");
const problem = find("#problem");
const submit = find("#submit");
const regionButton = find("#region-button");
let photo = null;

const setRegion = editRegion(preview.parentElement, (region) => {
  form.elements.region.value = region?.join(",") ?? "";
  regionButton.textContent = region ? "Whole photo" : "Mark a region";
});

function showPreview(shown) {
  preview.parentElement.hidden = regionButton.hidden = find("#region-help").hidden = !shown;
  find("#no-preview").hidden = shown;
}

function choose(file) {
  if (!file || submit.disabled) return;
  const limit = Number(form.dataset.maxBytes);
  if (file.size > limit) {
    problem.textContent = `${file.name} is ${Math.ceil(file.size / 1e6)} MB; the limit is ${limit / 1e6} MB.`;
    return;
  }
  photo = file;
  problem.textContent = "";
  setRegion(null);
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(file);
  find("#photo-name").textContent = file.name;
  find("#choose").hidden = true;
  find("#chosen").hidden = false;
  submit.focus();
}

function locate(event) {
  event.preventDefault();
  const body = new FormData(form);
  if (photo) body.set("photo", photo);
  attempt(submit, () =>
    whileWorking("Locating…", async (signal, onProgress) => {
      const { url } = await send("POST", form.action, body, onProgress, { signal });
      location.assign(url);
      // It is still at work until the result has loaded, or Back has brought this page back.
      await new Promise((resolve) => {
        addEventListener("pageshow", resolve);
        signal.addEventListener("abort", () => resolve(stop()));
      });
    }),
  );
}

preview.addEventListener("load", () => showPreview(true));
preview.addEventListener("error", () => showPreview(false));
regionButton.addEventListener("click", ({ detail: taps }) => {
  if (taps > 1) return;
  setRegion(form.elements.region.value ? null : [0.25, 0.25, 0.75, 0.75]);
  find(".region").focus();
});
form.addEventListener("submit", locate);
submit.disabled = false;
editHint(find("#hint"), form.elements, pageData("places") ?? []);
setRegion(pageData("region"));

if (find("#choose")) {
  for (const input of form.querySelectorAll("[type=file]")) onFiles(input, ([file]) => choose(file));
  document.addEventListener("paste", (event) => choose(event.clipboardData.files[0]));
  onDrop((transfer) => choose(transfer.files[0]));
}
