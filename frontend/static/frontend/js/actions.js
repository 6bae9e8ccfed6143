import { find } from "./dom.js";
import { get, send } from "./http.js";

/** Runs `work` with its button disabled, and shows any error in `problem`. */
export async function attempt(button, work, problem = find("#problem")) {
  problem.textContent = "";
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    problem.textContent = error.message;
    problem.scrollIntoView({ block: "nearest" });
  }
  button.disabled = false;
}

/** Makes every button with a data-method call the API at its data-url, then calls `done`. */
export function handleActions(done) {
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-method]");
    if (!button) return;
    const { method, url, body = "{}", question, warningUrl } = button.dataset;
    attempt(button, async () => {
      const { warning } = warningUrl ? await (await get(warningUrl)).json() : {};
      const asked = [question, warning].filter(Boolean).join("\n\n");
      if (asked && !confirm(asked)) return;
      await send(method, url, JSON.parse(body));
      await done(button);
    }).then(() => document.getElementById(button.id)?.focus());
  });
}
