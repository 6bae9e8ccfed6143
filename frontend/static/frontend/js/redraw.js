import { find } from "./dom.js";
import { get } from "./http.js";

let shown = null;

// A form with an id and data-kept outlives a redrawing while it holds something that has not been sent.
const unsent = new Set();
document.addEventListener("input", ({ target: { form } }) => form?.matches("#live [data-kept]") && unsent.add(form));
document.addEventListener("submit", ({ target }) => unsent.delete(target));

/** Redraws #live from the server. Focus goes back to the same control, or else to the heading if that can take it. */
export async function redraw({ unlessSame = false } = {}) {
  const response = await get(location.href, { headers: { "X-Part": "live" } });
  if (response.redirected) return location.reload(); // signed out meanwhile
  const html = await response.text();
  if (unlessSame && html === shown) return;
  const focused = document.activeElement.id;
  find("#live").innerHTML = shown = html;
  for (const form of unsent) document.getElementById(form.id)?.replaceWith(form);
  (document.getElementById(focused) ?? find("h1")).focus({ preventScroll: true });
}
