import { find, onDrop, pageData } from "./dom.js";
import { editHint } from "./hint.js";
import { send } from "./http.js";
import { editRegion } from "./region.js";

const form = find("#query");
const preview = find("#preview");
const problem = find("#problem");
const progress = find("#progress");
const submit = find("#submit");
const regionButton = find("#region-button");
let photo = null;

const setRegion = editRegion(preview.parentElement, (region) => {
  form.elements.region.value = region?.join(",") ?? "";
  regionButton.lastElementChild.textContent = region ? "Whole photo" : "Mark a region";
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
  submit.focus({ preventScroll: true });
}

function setBusy(busy) {
  submit.disabled = busy;
  submit.lastElementChild.textContent = busy ? "Locating…" : "Locate";
  progress.hidden = !busy;
}

async function locate(event) {
  event.preventDefault();
  const body = new FormData(form);
  if (photo) body.set("photo", photo);
  problem.textContent = "";
  setBusy(true);
  try {
    const reply = await send("POST", form.action, body, (sent) => (sent < 1 ? (progress.value = sent) : progress.removeAttribute("value")));
    location.assign(reply.url);
  } catch (error) {
    problem.textContent = error.message;
    setBusy(false);
  }
}

preview.addEventListener("load", () => showPreview(true));
preview.addEventListener("error", () => showPreview(false));
regionButton.addEventListener("click", () => {
  setRegion(form.elements.region.value ? null : [0.25, 0.25, 0.75, 0.75]);
  find(".region").focus();
});
form.addEventListener("submit", locate);
window.addEventListener("pageshow", (event) => event.persisted && setBusy(false));
editHint(find("#hint"), form.elements);
setRegion(pageData("region"));

if (find("#choose")) {
  for (const input of form.querySelectorAll("[type=file]")) input.addEventListener("change", () => choose(input.files[0]));
  document.addEventListener("paste", (event) => choose(event.clipboardData.files[0]));
  onDrop((transfer) => choose(transfer.files[0]));
}
