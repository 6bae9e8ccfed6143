import { attempt, handleActions } from "./actions.js";
import { counted, element, find, onDrop, onFiles, onSubmit, pageData } from "./dom.js";
import { send } from "./http.js";
import { refresh } from "./live.js";
import { droppedFolders, endsWithAny, refusal, upload, warnOnLeaving } from "./upload.js";

const { url, photoSuffixes, sidecarSuffixes, catalogueSuffixes, maxBytes } = pageData("upload-rules");
const picker = find("#upload");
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
function sourcesOf(folders, name) {
  const together = { name: name || folders.find((folder) => folder.name)?.name || "", files: [] };
  const sources = [together];
  for (const folder of folders) {
    const files = folder.files.filter((file) => !fault(file));
    if (files.some((file) => endsWithAny(file, sidecarSuffixes))) sources.push({ name: [name, folder.name].filter(Boolean).join(": "), files });
    else together.files = together.files.concat(files);
  }
  return sources;
}

async function uploadAll(folders, name) {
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
    for (const source of sourcesOf(folders, name)) {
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
  const name = find("#upload-name").value.trim();
  find("#upload-name").value = "";
  uploads = uploads.then(() => attempt(picker, async () => uploadAll(await folders, name)));
}

/** A source's button whose data-asks is this dialog opens it. The dialog's one field goes to that button's data-url. */
function askIn(id, method) {
  const [dialog, field, problem, cancel] = ["", "input", "[role=alert]", "[type=button]"].map((part) => find(`#${id} ${part}`));
  find("#live").addEventListener("click", ({ target }) => {
    const button = target.closest(`[data-asks=${id}]`);
    if (!button) return;
    [field.form.action, field.value, problem.textContent] = [button.dataset.url, button.dataset.value, ""];
    dialog.showModal();
    field.select();
  });
  cancel.addEventListener("click", () => dialog.close());
  onSubmit(`#${id} form`, (form, button) => {
    async function save() {
      await send(method, form.action, { [field.name]: field.value });
      dialog.close();
      await refresh();
    }
    attempt(button, save, problem);
  });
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
onSubmit("#live", (form, button) => {
  attempt(button, async () => {
    await send("POST", form.action, { encoding: form.elements.encoding.value });
    await refresh();
  });
});
askIn("naming", "PATCH");
askIn("moving", "POST");
onFiles(picker, (files) => queueUpload([{ name: "", files }]));
onDrop((transfer) => queueUpload(droppedFolders(transfer)));
handleActions((button) => (button.closest("#live") ? refresh() : showWork()), refresh);
