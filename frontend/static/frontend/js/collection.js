import { attempt, handleActions } from "./actions.js";
import { counted, element, find, onDrop, pageData } from "./dom.js";
import { send } from "./http.js";
import { refresh } from "./live.js";
import { droppedFiles, upload } from "./upload.js";

const { url, suffixes, maxBytes } = pageData("upload-rules");
const folderForm = find("#add-folder");
const picker = find("#upload");
let uploads = Promise.resolve();

const warnOnLeaving = (event) => event.preventDefault();

async function showWork() {
  await refresh();
  find("#live").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function refusal(file) {
  if (!suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix))) return "This kind of file is not read.";
  if (file.size === 0) return "The file is empty.";
  return file.size > maxBytes ? `The file is larger than the limit of ${maxBytes / 1e6} MB.` : null;
}

async function uploadAll(chosen) {
  const files = chosen.filter((file) => !refusal(file));
  const refused = chosen.filter(refusal).map((file) => ({ files: [file], cause: refusal(file) }));
  const [progress, status, problems] = ["#upload-progress", "#upload-status", "#upload-problems"].map(find);
  Object.assign(progress, { hidden: false, max: files.length || 1, value: 0 });
  window.addEventListener("beforeunload", warnOnLeaving);
  try {
    const failures = await upload(url, files, (sent) => {
      progress.value = sent;
      status.textContent = `Sent ${Math.floor(sent)} of ${counted(files.length, "file")}`;
    });
    const unsent = [...failures, ...refused].flatMap(({ files, cause }) => files.map((file) => element("li", {}, `${file.name}: ${cause}`)));
    status.textContent = `Sent ${chosen.length - unsent.length} of ${counted(chosen.length, "file")}`;
    problems.replaceChildren(...unsent);
    problems.hidden = !unsent.length;
  } finally {
    progress.hidden = true;
    window.removeEventListener("beforeunload", warnOnLeaving);
  }
  await showWork();
}

function queueUpload(files) {
  uploads = uploads.then(() => attempt(picker, async () => uploadAll(await files)));
}

folderForm.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(folderForm.querySelector("button"), async () => {
    await send("POST", folderForm.action, { path: folderForm.elements.path.value });
    folderForm.reset();
    await showWork();
  });
});
picker.addEventListener("change", () => {
  if (picker.files.length) queueUpload([...picker.files]);
  picker.value = "";
});
onDrop((transfer) => queueUpload(droppedFiles(transfer)));
handleActions((button) => (button.closest("#live") ? refresh() : showWork()));
