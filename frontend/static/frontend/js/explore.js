import { credit, credited } from "./credit.js";
import { counted, element, find, pageData } from "./dom.js";
import { ask, filter, keepView, openFinder, restoreView, sought } from "./finder.js";
import { looksMark, openListing, photosIn, shortened } from "./listing.js";
import { clusterPin, createMap, near, showExtent, viewAsHint } from "./map.js";
import { showLandmarks } from "./sights.js";

const { urls } = pageData("explore");
const map = createMap(find(".map-frame"));
const markers = L.layerGroup().addTo(map);
const list = find("#in-view");
const { in_view: inView, has_position: unplaced } = find("#filters").elements;
const LANDMARK_ROOM = { paddingTopLeft: [110, 132], paddingBottomRight: [50, 40] }; // its marker and name stand above its place
let { extent } = pageData("explore"); // of the photos that pass the filter
let [listed, framedFor] = [null, ""];

const pageOf = (photo) => urls.photo.replace("/0/", `/${photo.id}/`);

const showAll = () => showExtent(map, extent, LANDMARK_ROOM);

function markerOf(cluster) {
  const point = near(cluster, map.getCenter().lng);
  const single = cluster.count === 1;
  const label = credited(single ? cluster.photo.title || cluster.photo.name : counted(cluster.count, "photo"), cluster.photo);
  function onOpen() {
    if (single) location.assign(pageOf(cluster.photo));
    else if (map.getZoom() < map.getMaxZoom()) map.setView(point, map.getZoom() + 2).getContainer().focus();
    else list.querySelector("a").focus();
  }
  return clusterPin(point, cluster, { size: single ? 44 : 52, label, onOpen });
}

function card(photo) {
  const label = photo.title || photo.name;
  const picture = element("span", { className: "card-photo" }, element("img", { src: photo.thumbnail_url, alt: "", loading: "lazy" }), looksMark(photo));
  const about = [photo.date, photo.shelf_mark, !photo.position && "No position"].filter(Boolean).join(" · ");
  const link = element("a", { href: pageOf(photo), title: label }, picture, shortened(label));
  return element("li", {}, link, element("span", { className: "credit" }, about), credit(photo));
}

function showCount(page) {
  const where = unplaced?.checked ? " with no position" : "bbox" in JSON.parse(listed ?? "{}") ? " in this view" : "";
  find("#count").textContent = page ? `${photosIn(page)}${sought() ? " found" : ""}${where}` : "";
  if (page) find("#problem").textContent = "";
}

function report(error) {
  listed = null;
  find("#problem").textContent = error.status === 400 ? error.message : `The photos could not be loaded. ${error.message}`;
}

const showList = openListing(urls.photos, list, card, showCount, report);
const loadLandmarks = showLandmarks(map, urls);

/** The list follows the map, but a search looks everywhere unless it is told not to. */
async function updateList() {
  const { bbox, ...anywhere } = filter(map);
  const follows = !unplaced?.checked && (bbox || !sought());
  const parameters = { ...anywhere, ...(follows ? { bbox: map.getBounds().toBBoxString() } : { everywhere: true }) };
  inView.parentElement.hidden = !sought() || unplaced?.checked;
  if (listed === JSON.stringify(parameters)) return;
  listed = JSON.stringify(parameters);
  await showList(parameters);
}

async function updateMarkers() {
  const reply = await ask(urls.clusters, filter(map, { bbox: map.getBounds().toBBoxString(), zoom: map.getZoom(), has_position: "" }));
  if (!reply) return;
  markers.clearLayers();
  for (const cluster of reply.clusters) markerOf(cluster).addTo(markers);
  find(".map-button").hidden = !extent || reply.count > 0;
}

function update() {
  keepView(map);
  find("#locate-here").search = new URLSearchParams(viewAsHint(map));
  Promise.all([updateList(), updateMarkers(), loadLandmarks()]).catch(report);
}

/** A new search brings what it finds into view. Other filters leave the map where it is. */
async function followFilter() {
  const reply = await ask(urls.extent, filter(map, { bbox: "", has_position: "" }));
  if (!reply) return;
  extent = reply.extent;
  find(".map-button").hidden = !extent || markers.getLayers().length > 0;
  if (extent && sought() && sought() !== framedFor && !inView.checked) showAll();
  framedFor = sought();
}

openFinder(() => {
  listed = null;
  update();
  followFilter().catch(report);
});
map.on("moveend", update);
find(".map-button").addEventListener("click", showAll);
if (restoreView(map)) framedFor = sought();
else showAll();
if (location.search) followFilter().catch(report);
