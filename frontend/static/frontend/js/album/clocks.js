import { attempt } from "../actions.js";
import { counted, find } from "../dom.js";
import { change, chosenPhoto, onChange, pictureUrl, store } from "./store.js";
import { MOMENT, wallClock } from "./words.js";

const BASES = {
  given: "Set by you.",
  fitted: "Worked out from where its photos were taken.",
  zone: "Going by the time that its photos state.",
  assumed: "A guess, since its photos state no time zone.",
};
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const list = find("#devices");

function duration(seconds) {
  const parts = UNITS.map(([unit, size], at) => [Math.floor((seconds % (UNITS[at - 1]?.[1] ?? Infinity)) / size), unit]);
  return parts.filter(([count]) => count).slice(0, 2).map(([count, unit]) => counted(count, unit)).join(" ");
}

function lead(device, { taken, local_time }) {
  if (device.clock_basis === "assumed" || local_time.length === 19) return "";
  const seconds = (Date.parse(`${taken.slice(0, 19)}Z`) - Date.parse(`${local_time.slice(0, 19)}Z`)) / 1000;
  return seconds ? `It was ${duration(Math.abs(seconds))} ${seconds > 0 ? "ahead of" : "behind"} local time.` : "It showed local time.";
}

function newRow() {
  const row = find("#device").content.firstElementChild.cloneNode(true);
  const form = row.querySelector("form");
  const set = (button, time) => attempt(button, () => change("POST", `photos/${row.dataset.photo}/clock/`, { really_taken: time }));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await set(form.save, form.really.value);
    form.save.focus({ preventScroll: true });
  });
  form.forget.addEventListener("click", async () => {
    await set(form.forget, null);
    form.save.focus({ preventScroll: true });
  });
  return row;
}

/** It asks about the chosen photo, if this device took it. */
function fill(row, device, photos) {
  const photo = device.photos.includes(store.chosen) ? chosenPhoto() : photos.get(device.photos[0]);
  const part = (name) => row.querySelector(`[data-part=${name}]`);
  const form = row.querySelector("form");
  part("name").textContent = device.name;
  part("count").textContent = counted(device.photos.length, "photo");
  part("basis").textContent = `${BASES[device.clock_basis]} ${lead(device, photo)}`;
  part("problem").textContent = device.clock_basis === "assumed" ? "" : device.problem;
  part("file").textContent = photo.name;
  part("reading").textContent = wallClock(photo.taken, MOMENT);
  form.forget.hidden = device.clock_basis !== "given";
  form.ariaLabel = `The clock of ${device.name}`;
  if (row.dataset.photo === `${photo.id}` && row.dataset.time === photo.local_time) return; // someone may be typing
  Object.assign(row.dataset, { photo: photo.id, time: photo.local_time });
  row.querySelector("img").src = pictureUrl(photo, "thumbnail");
  form.really.value = photo.local_time.slice(0, 19);
}

function draw({ controls, photos, busy }) {
  const doubted = controls?.devices.filter((device) => device.problem) ?? [];
  const problem = doubted.map((device) => `${device.name}: ${device.problem}`).join(" ") || controls?.track_problem;
  find("#track-problem").hidden = busy || !problem;
  find("#track-problem span").textContent = problem ?? "";
  find("#check-clock").hidden = !doubted.length;
  if (!controls) return;
  while (list.children.length > controls.devices.length) list.lastChild.remove();
  const byId = new Map(photos.map((photo) => [photo.id, photo]));
  controls.devices.forEach((device, at) => fill(list.children[at] ?? list.appendChild(newRow()), device, byId));
  find("#clock-help").hidden = !controls.devices.length;
}

export function handleClocks() {
  find("#check-clock").addEventListener("click", () => {
    list.closest("details").open = true;
    const row = list.children[store.album.controls.devices.findIndex((device) => device.problem)];
    row.scrollIntoView({ block: "center" });
    row.querySelector("input").focus({ preventScroll: true });
  });
  onChange(draw);
}
