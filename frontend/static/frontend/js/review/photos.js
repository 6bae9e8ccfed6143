import { attempt } from "../actions.js";
import { counted, element, find, onSubmit, pageData } from "../dom.js";
import { ask, filter, keepView, openFinder, restoreView } from "../finder.js";
import { get } from "../http.js";
import { keep, looksMark, openListing, photosIn, shortened } from "../listing.js";
import { clusterPin, createMap, near, showExtent } from "../map.js";
import { api, openDesk } from "./desk.js";
import { pickPoints, pointIn } from "./picking.js";

const IDS_AT_ONCE = 500;
const origins = pageData("origins");
const map = createMap(find(".map-frame"));
const markers = L.layerGroup().addTo(map);
const list = find("#listed");
const inView = find("#filters").elements.in_view;
const selected = new Set(history.state?.selected);
let seen = 0;
let listed = null; // the filter that the list stands for

const boxes = () => [...list.querySelectorAll("input")];
const idsPassing = async (parameters) => (await (await get(`${api("photos/ids/")}?${new URLSearchParams(parameters)}`)).json()).photo_ids;
const report = (error) => (find("#problem").textContent = error.message);

function showSelection() {
  for (const box of boxes()) box.checked = selected.has(Number(box.value));
  find("#selection").hidden = !selected.size;
  find("#selected").textContent = `${counted(selected.size, "photo")} selected`;
  keep({ selected: [...selected] });
}

function card(photo) {
  const picture = element("span", { className: "card-photo" }, element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" }), looksMark(photo));
  const box = element("input", { type: "checkbox", value: photo.id, ariaLabel: `Select ${photo.name}` });
  const href = list.dataset.photoUrl.replace("/0/", `/${photo.id}/`);
  const link = element("a", { href, title: photo.title || photo.name }, shortened(photo.title || photo.name));
  const lines = [photo.title && shortened(photo.name), [photo.date, photo.shelf_mark].filter(Boolean).join(" · "), origins[photo.position_source]];
  const text = element("div", { className: "card-text" }, link, ...lines.filter(Boolean).map((line) => element("p", {}, line)));
  return element("li", { className: "card" }, element("label", {}, box, picture), text);
}

function showCount(page, isFirst) {
  if (isFirst) seen = page.seen;
  const isWhole = find("#more").hidden;
  find("#count").textContent = page ? (page.count ? photosIn(page) : "No photos to list") : "";
  Object.assign(find("#select-listed"), { hidden: !page?.count, textContent: isWhole ? "Select all" : `Select these ${boxes().length}` });
  Object.assign(find("#select-all"), { hidden: isWhole, textContent: page?.count_is_exact ? `Select all ${page.count.toLocaleString("en-GB")}` : "Select all found" });
  showSelection();
}

const showList = openListing(api("photos/"), list, card, showCount, report);

/** A photo that has left the list, perhaps by another curator's hand, has no box left to untick. */
async function dropUnlisted() {
  const shown = new Set(boxes().map((box) => Number(box.value)));
  const unseen = [...selected].filter((id) => !shown.has(id));
  for (let start = 0; start < unseen.length; start += IDS_AT_ONCE) {
    const some = unseen.slice(start, start + IDS_AT_ONCE);
    const left = new Set(find("#more").hidden ? [] : await idsPassing({ ...listed, ids: some }));
    for (const id of some) if (!left.has(id)) selected.delete(id);
  }
  showSelection();
}

async function listPhotos() {
  const parameters = (listed = filter(map));
  if (inView.checked) keepView(map);
  else history.replaceState(history.state, "", location.pathname + location.search);
  await showList(parameters);
  if (listed === parameters) await dropUnlisted();
}

async function drawClusters() {
  const reply = await ask(api("photos/clusters/"), filter(map, { bbox: map.getBounds().toBBoxString(), zoom: map.getZoom() }));
  if (!reply) return;
  markers.clearLayers();
  for (const { count, photo, ...position } of reply.clusters) {
    const point = near(position, map.getCenter().lng);
    const label = count === 1 ? `Select ${photo.name}` : counted(count, "photo");
    const onOpen = () => (count === 1 ? select([photo.id]) : map.setView(point, map.getZoom() + 2));
    clusterPin(point, { photo, count }, { label, onOpen }).addTo(markers);
  }
}

const reload = () => Promise.all([listPhotos(), drawClusters()]);
const decide = openDesk(reload);

function select(ids) {
  for (const id of ids) selected.add(id);
  showSelection();
}

const selectMatching = (button, area) =>
  attempt(button, async () => {
    const parameters = listed;
    const ids = await idsPassing({ ...parameters, ...area });
    if (listed === parameters) select(ids);
  });

function openForm(wanted) {
  for (const button of document.querySelectorAll("#selection [aria-controls]")) {
    const form = document.getElementById(button.getAttribute("aria-controls"));
    const open = button === wanted && form.hidden;
    button.ariaExpanded = open;
    form.hidden = !open;
    form.reset();
    if (open && form.id === "moving") find(".map-frame").scrollIntoView({ block: "start" });
    if (open) form.elements[0].focus({ preventScroll: true });
    find(".map").classList.toggle("pointing", !find("#moving").hidden);
  }
}

function deselect() {
  selected.clear();
  openForm(null);
  showSelection();
}

async function apply(button, verb, body) {
  if (await decide(button, `photos/${verb}/`, { seen, photo_ids: [...selected], ...body })) deselect();
}

/** The next drag on the map, by mouse or finger, selects the photos inside it. */
function enableBox(button) {
  const frame = map.getContainer();
  const outline = L.rectangle([[0, 0], [0, 0]], { className: "area", interactive: false });
  let start = null;
  function arm(armed) {
    button.ariaPressed = armed;
    frame.classList.toggle("pointing", armed);
    map.dragging[armed ? "disable" : "enable"]();
  }
  const boxTo = (event) => L.latLngBounds(start, map.mouseEventToLatLng(event));
  button.addEventListener("click", () => arm(button.ariaPressed !== "true"));
  frame.addEventListener("pointerdown", (event) => {
    if (button.ariaPressed !== "true" || event.target.closest(".leaflet-control")) return;
    start = map.mouseEventToLatLng(event);
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", (event) => start && outline.setBounds(boxTo(event)).addTo(map));
  frame.addEventListener("pointerup", (event) => {
    if (!start) return;
    const box = boxTo(event);
    start = null;
    outline.remove();
    arm(false);
    if (box.getNorth() > box.getSouth()) selectMatching(button, { bbox: box.toBBoxString() });
  });
}

const onClick = (selector, act) => find(selector).addEventListener("click", () => act(find(selector)));

onClick("#select-listed", () => select(boxes().map((box) => Number(box.value))));
onClick("#select-all", (button) => selectMatching(button, {}));
onClick("#select-view", (button) => selectMatching(button, { bbox: map.getBounds().toBBoxString() }));
onClick("#deselect", deselect);
onClick("#remove", (button) => apply(button, "remove"));
onClick("#unplace", (button) => apply(button, "move", { position: null }));
onClick("[aria-controls=moving]", openForm);
onClick("[aria-controls=tagging]", openForm);
onSubmit("#moving", (form, button) => apply(button, "move", { position: pointIn(form) }));
onSubmit("#tagging", (form, button) => apply(button, "tag", { [button.value]: form.elements.tags.value.split(",").filter((tag) => tag.trim()) }));
list.addEventListener("change", ({ target }) => {
  selected[target.checked ? "add" : "delete"](Number(target.value));
  showSelection();
});
openFinder(() => {
  find("#problem").textContent = "";
  deselect(); // or photos that are no longer listed would be changed unseen
  reload().catch(report);
});
enableBox(find("#select-box"));
pickPoints(map, find("#moving"));
if (!restoreView(map)) showExtent(map, pageData("extent"));
// While a new position is being picked, the map leaves the photos that are to go there.
map.on("moveend", () => (inView.checked && find("#moving").hidden ? reload() : drawClusters()).catch(report));
reload().catch(report);
