import { find } from "./dom.js";
import { get, send } from "./http.js";
import { reveal } from "./notices.js";

// By the second tap of a double tap the page may have been redrawn, with another item's button under the finger.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest(":is(#live, .floats) .button")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

/** Runs `work` with its button disabled, and shows any error in `problem`. */
export async function attempt(button, work, problem = find("#problem")) {
  problem.textContent = "";
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    problem.textContent = error.message;
    reveal(problem);
  }
  button.disabled = false;
}

/** Shows what a change did. If that fails the curator must not think that the change did, and make it again. */
export async function afterSaving(show) {
  try {
    await show();
  } catch {
    throw new Error("That was saved, but this page could not be brought up to date. Reload it.");
  }
}

/** Rethrows a refusal, after `reload` if it means that the page is out of date. */
export async function refused(error, reload) {
  if ([404, 409].includes(error.status)) await reload().catch(() => {}); // the refusal says more
  throw error;
}

/** Makes every button with a data-method call the API at its data-url, then calls `done`. `reload` is for `refused`. */
export function handleActions(done, reload = async () => {}) {
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-method]");
    if (!button) return;
    const { method, url, body = "{}", question, warningUrl } = button.dataset;
    attempt(button, async () => {
      const fail = (error) => refused(error, reload);
      const { warning } = warningUrl ? await (await get(warningUrl).catch(fail)).json() : {};
      const asked = [question, warning].filter(Boolean).join("\n\n");
      if (asked && !confirm(asked)) return;
      await send(method, url, JSON.parse(body)).catch(fail);
      await afterSaving(() => done(button));
    }).then(() => document.getElementById(button.id)?.focus());
  });
}
