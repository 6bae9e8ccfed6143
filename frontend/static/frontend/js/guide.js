import { element, find } from "./dom.js";
import { send } from "./http.js";
import { shrink } from "./shrink.js";

const form = find("#guide");
const shot = find("#shot");
const [picture, drawing, labels] = shot.children;
let latest = null;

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
      if (own.left < other.right && own.right > other.left && own.top < other.bottom && own.bottom > other.top) {
        shift += other.bottom - own.top + 4;
        made.style.marginTop = `${shift}px`;
      }
    }
  });
}

function show({ outlines = [], html = "", problem = "", busy = false }) {
  drawing.replaceChildren(...outlines.map(outline));
  labels.replaceChildren(...outlines.map(label));
  separate([...labels.children]);
  find("#answer").innerHTML = html;
  find("#problem").textContent = problem;
  find("#retry").hidden = !problem;
  find("#progress").hidden = !busy;
}

async function recognise(file) {
  const small = await shrink(file, Number(form.dataset.side));
  if (file !== latest) return null;
  URL.revokeObjectURL(picture.src);
  shot.hidden = !small;
  if (small) picture.src = URL.createObjectURL(small);
  else if (file.size > form.dataset.maxBytes) throw new Error(`${file.name} is larger than the limit of ${form.dataset.maxBytes / 1e6} MB.`);
  const body = new FormData();
  body.set("photo", small ?? file, file.name); // the server reads formats that some browsers don't
  const [reply] = await Promise.all([send("POST", form.action, body), small && picture.decode()]);
  return reply;
}

async function take(file) {
  latest = file;
  find("#welcome").hidden = true;
  scrollTo(0, 0);
  show({ busy: true });
  const outcome = await recognise(file).catch((error) => ({ problem: error.message }));
  if (file === latest) show(outcome);
}

form.addEventListener("change", ({ target }) => {
  if (target.files.length) take(target.files[0]);
  target.value = "";
});
find("#retry button").addEventListener("click", () => take(latest));

navigator.serviceWorker?.register(form.dataset.worker).catch(() => {}); // refused without a trusted certificate; the guide works regardless
addEventListener("beforeinstallprompt", (offer) => {
  const button = Object.assign(find("#install"), { hidden: false });
  button.onclick = () => {
    button.hidden = true;
    offer.prompt();
  };
});
