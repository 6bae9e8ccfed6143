import { follow, onCheck } from "./check.js";
import { element, find, onFiles, overlap } from "./dom.js";
import { pauseAfter, send } from "./http.js";
import { shrink } from "./shrink.js";
import { whileWorking } from "./working.js";

const form = find("#guide");
const shot = find("#shot");
const [picture, drawing, labels] = shot.children;
let latest = null;
let timer = null;

function outline({ points }) {
  const polygon = document.createElementNS(drawing.namespaceURI, "polygon");
  polygon.setAttribute("points", points.join(" "));
  return polygon;
}

function label({ landmark_id, name, wikipedia, points }) {
  const page = landmark_id && form.dataset.landmark.replace("/0/", `/${landmark_id}/`);
  const link = wikipedia ? { href: wikipedia, target: "_blank", rel: "noopener noreferrer" } : page && { href: page };
  const made = element(link ? "a" : "span", { className: "label", ...link }, name || "Recognised");
  const corners = points.length ? points : [[0.5, 0]]; // with no outline, it heads the photo
  const xs = corners.map(([x]) => x);
  made.style.setProperty("--x", (Math.min(...xs) + Math.max(...xs)) / 2);
  made.style.setProperty("--y", Math.min(...corners.map(([, y]) => y)));
  return made;
}

/** Moves a label down until it is clear of those before it. */
function separate(all) {
  all.forEach((made, index) => {
    let shift = 0;
    const above = all.slice(0, index).map((other) => other.getBoundingClientRect());
    for (const other of above.sort((a, b) => a.top - b.top)) {
      const own = made.getBoundingClientRect();
      if (overlap(own, other)) {
        shift += other.bottom - own.top + 4;
        made.style.marginTop = `${shift}px`;
      }
    }
  });
}

function show({ outlines = [], html = "", problem = "" }) {
  drawing.replaceChildren(...outlines.map(outline));
  labels.replaceChildren(...outlines.map(label));
  separate([...labels.children]);
  find("#answer").innerHTML = html;
  find("#problem").textContent = problem;
  find("#retry").hidden = !problem;
  if (problem) find("#retry").scrollIntoView({ block: "nearest" });
}

/** Shows the photo, and gives the form to send. */
async function prepare(file) {
  const small = await shrink(file, Number(form.dataset.side));
  if (file !== latest) return null;
  URL.revokeObjectURL(picture.src);
  shot.hidden = !small;
  if (small) await Object.assign(picture, { src: URL.createObjectURL(small) }).decode();
  else if (file.size > form.dataset.maxBytes) throw new Error(`${file.name} is larger than the limit of ${form.dataset.maxBytes / 1e6} MB.`);
  const body = new FormData();
  body.set("photo", small ?? file, file.name); // the server reads formats that some browsers don't
  return body;
}

/** The photo is sent again to start the check, and once more after it, since the server has kept nothing. */
function offerCheck(offer, file, prepared) {
  onCheck(offer, async (fields) => {
    clearTimeout(timer);
    const body = await prepared;
    fields.set("photo", body.get("photo"));
    const check = await send("POST", offer.action, fields);
    await follow(offer, `${offer.action}${check.id}/`, check);
    body.set("check", check.id);
    if (file === latest) await showAnswer(file, prepared, ask(prepared));
  });
}

const ask = async (prepared, signal, onProgress) => send("POST", form.action, await prepared, onProgress, { signal });

/** While photos are being added, it asks again until they settle the answer or are all in. */
async function showAnswer(file, prepared, asking, tries = 0) {
  const outcome = await asking.catch((error) => ({ problem: error.message }));
  if (file !== latest) return;
  show(outcome ?? { problem: "You cancelled this." });
  if (find("#check")) offerCheck(find("#check"), file, prepared);
  if (outcome?.again) timer = setTimeout(() => showAnswer(file, prepared, ask(prepared), tries + 1), pauseAfter(tries));
}

function take(file) {
  latest = file;
  clearTimeout(timer);
  find("#welcome").hidden = true;
  scrollTo(0, 0);
  show({});
  const prepared = prepare(file);
  showAnswer(file, prepared, whileWorking("Recognising…", (...watching) => ask(prepared, ...watching)));
}

for (const input of form.querySelectorAll("[type=file]")) onFiles(input, ([file]) => take(file));
find("#retry button").addEventListener("click", () => take(latest));

navigator.serviceWorker?.register(form.dataset.worker).catch(() => {}); // refused without a trusted certificate; the guide works regardless
addEventListener("beforeinstallprompt", (offer) => {
  const button = Object.assign(find("#install"), { hidden: false });
  button.onclick = () => {
    button.hidden = true;
    offer.prompt();
  };
});
