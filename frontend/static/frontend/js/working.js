import { find } from "./dom.js";

const SLOW_MS = 12_000;
const panel = find("#working");
const [status, progress, cancel] = ["p", "progress", "button"].map((tag) => panel.querySelector(tag));
let current = null;

/**
 * Shows `parts/working.html` while `work` runs, and resolves to its result. Cancel, or newer work, makes that null.
 * `work` is given a signal to stop by, and a function to call with the share that has been sent.
 */
export async function whileWorking(label, work) {
  current?.abort();
  const own = (current = new AbortController());
  let timer = null;

  function show(sent = 1) {
    if (sent < 1) progress.value = sent;
    else progress.removeAttribute("value");
    const text = sent < 1 ? "Sending the photo…" : label;
    if (status.textContent !== text) status.textContent = text;
    clearTimeout(timer);
    timer = setTimeout(() => (status.textContent = "This is slow. The connection may be poor."), SLOW_MS);
  }

  panel.hidden = false;
  show();
  try {
    const result = await work(own.signal, show);
    return own.signal.aborted ? null : result;
  } catch (error) {
    if (own.signal.aborted) return null;
    throw error;
  } finally {
    clearTimeout(timer);
    if (current === own) panel.hidden = true;
  }
}

cancel.addEventListener("click", () => current.abort());
