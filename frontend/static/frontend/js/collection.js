import { attempt, handleActions } from "./actions.js";
import { counted, element, find, onDrop, onFiles, onSubmit, pageData } from "./dom.js";
import { send } from "./http.js";
import { refresh } from "./live.js";
import { droppedFolders, endsWithAny, refusal, upload, warnOnLeaving } from "./upload.js";

const { url, photoSuffixes, sidecarSuffixes, catalogueSuffixes, maxBytes } = pageData("upload-rules");
const picker = find("#upload");
const moving = find("#moving");
let uploads = Promise.resolve();

async function showWork() {
  await refresh();
  scrollTo({ top: 0, behavior: "smooth" });
}

function fault(file) {
  if (endsWithAny(file, catalogueSuffixes)) return "A catalogue is read beside its photos. Type its path under “Add a folder”.";
  return refusal(file, [...photoSuffixes, ...sidecarSuffixes], maxBytes);
}

/** A folder with sidecars is a source of its own, or they could be paired with another folder's IMG_0001.jpg. */
function sourcesOf(folders) {
  const together = { name: "", files: [] };
  const sources = [together];
  for (const folder of folders) {
    const files = folder.files.filter((file) => !fault(file));
    if (files.some((file) => endsWithAny(file, sidecarSuffixes))) sources.push({ name: folder.name, files });
    else together.files = together.files.concat(files);
  }
  return sources;
}

async function uploadAll(folders) {
  const chosen = folders.flatMap((folder) => folder.files);
  const failures = chosen.filter(fault).map((file) => ({ files: [file], cause: fault(file) }));
  const total = chosen.length - failures.length;
  const [progress, status, problems] = ["#upload-progress", "#upload-status", "#upload-problems"].map(find);
  Object.assign(progress, { hidden: false, max: total || 1, value: 0 });
  window.addEventListener("beforeunload", warnOnLeaving);
  try {
    let earlier = 0;
    const report = (sent) => {
      progress.value = earlier + sent;
      status.textContent = `Sent ${Math.floor(earlier + sent)} of ${counted(total, "file")}`;
    };
    for (const source of sourcesOf(folders)) {
      failures.push(...(await upload(url, source, report)));
      earlier += source.files.length;
    }
    const unsent = failures.flatMap(({ files, cause }) => files.map((file) => element("li", {}, `${file.name}: ${cause}`)));
    status.textContent = `Sent ${chosen.length - unsent.length} of ${counted(chosen.length, "file")}`;
    problems.replaceChildren(...unsent);
    problems.hidden = !unsent.length;
  } finally {
    progress.hidden = true;
    window.removeEventListener("beforeunload", warnOnLeaving);
  }
  await (failures.length ? refresh() : showWork()); // the list of unsent files stays in view
}

function queueUpload(folders) {
  uploads = uploads.then(() => attempt(picker, async () => uploadAll(await folders)));
}

onSubmit("#add-folder", (form, button) => {
  const path = form.elements.path.value.trim().replace(/^"|"$/g, "");
  if (endsWithAny({ name: path }, catalogueSuffixes)) return location.assign(`${form.dataset.catalogue}?${new URLSearchParams({ path })}`);
  attempt(button, async () => {
    await send("POST", form.action, { path });
    form.reset();
    await showWork();
  });
});
find("#live").addEventListener("click", ({ target }) => {
  const { move, path } = target.closest("[data-move]")?.dataset ?? {};
  if (!move) return;
  find("#moving form").action = move;
  find("#moving input").value = path;
  find("#moving-problem").textContent = "";
  moving.showModal();
});
onSubmit("#live", (form, button) => {
  attempt(button, async () => {
    await send("POST", form.action, { encoding: form.elements.encoding.value });
    await refresh();
  });
});
find("#moving-cancel").addEventListener("click", () => moving.close());
onSubmit("#moving form", (form, button) => {
  const move = async () => {
    await send("POST", form.action, { path: form.elements.path.value });
    moving.close();
    await refresh();
  };
  attempt(button, move, find("#moving-problem"));
});
onFiles(picker, (files) => queueUpload([{ name: "", files }]));
onDrop((transfer) => queueUpload(droppedFolders(transfer)));
handleActions((button) => (button.closest("#live") ? refresh() : showWork()));
