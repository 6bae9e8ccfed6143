import { find } from "./dom.js";
import { get } from "./http.js";

const BUSY_MS = 700;
const IDLE_MS = 4000;
const live = find("#live");
let shown = null;
let timer = null;

/** Redraws the page's #live part from the server, and goes on doing so. */
export async function refresh() {
  try {
    if (!document.hidden) await redraw();
    find("#stale").hidden = true;
  } catch {
    find("#stale").hidden = false;
  }
  schedule();
}

async function redraw() {
  const response = await get(location.href, { headers: { "X-Part": "live" } });
  if (response.redirected) return location.reload(); // signed out meanwhile
  const html = await response.text();
  if (html === shown) return;
  const focused = document.activeElement.id;
  live.innerHTML = shown = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(refresh, live.querySelector("progress") ? BUSY_MS : IDLE_MS);
}

schedule();
