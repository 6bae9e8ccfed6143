import { attempt } from "./actions.js";
import { get } from "./http.js";

const POLL_MS = 800;

export const isRunning = (check) => ["queued", "running"].includes(check?.state);

/** Shows how far a check has got in a `parts/check.html` form. */
export function showCheck(form, check) {
  const working = form.querySelector(".check-progress");
  working.hidden = !isRunning(check);
  form.querySelector(".check-offer").hidden = isRunning(check);
  if (!isRunning(check)) return;
  const [progress, status] = working.children;
  if (check.total) Object.assign(progress, { max: check.total, value: check.done });
  else progress.removeAttribute("value");
  status.textContent = `${check.stage || "Waiting to start"}${check.total ? `: ${check.done} of ${check.total}` : ""}`;
}

/** Calls `start` with the request's body when the form's button is pressed, once any missing contact has been given. */
export function onCheck(form, start) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const unasked = form.querySelector(".check-contact[hidden]");
    if (unasked) {
      unasked.hidden = false;
      return Object.assign(form.elements.contact, { required: true }).focus();
    }
    attempt(form.querySelector("button"), () => start(new FormData(form)), form.querySelector(".error"));
  });
}

/** Follows a check to its end. A lost connection is waited out. */
export async function follow(form, url, check) {
  while (isRunning(check)) {
    showCheck(form, check);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    check = await get(url).then((response) => response.json(), (error) => (error.status === 404 ? null : check));
  }
}
