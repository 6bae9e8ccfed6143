import { find } from "./dom.js";

const UNREACHABLE = "The server could not be reached. Check the connection and try again.";
const STALE = "This page has gone stale. Reload it and try again.";
// For replies that give no cause, such as a proxy's.
const CAUSES = { 403: STALE, 404: "That is no longer here. It may have been deleted.", 413: "That is too large to send." };

/** Sends form data, or any other body as JSON, and resolves to the reply. Unlike fetch, it can report upload progress. */
export function send(method, url, body, onProgress = () => {}, { headers = {}, signal } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const isForm = body instanceof FormData;
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", find("[name=csrfmiddlewaretoken]").value);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    if (!isForm) request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error(UNREACHABLE));
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => {
      request.abort();
      reject(signal.reason);
    });
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(refusal(request)));
    request.send(isForm ? body : JSON.stringify(body));
  });
}

const refusal = (request) => Object.assign(new Error(causeOf(request)), { status: request.status });

function causeOf({ response, status }) {
  if (response?.detail?.startsWith("CSRF")) return STALE;
  if (!response) return CAUSES[status] ?? "The server could not do that just now. Try again in a moment.";
  return response.error ?? Object.values(response).flat().join(" ");
}

export async function get(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal({ status: response.status, response: await response.json().catch(() => null) });
  return response;
}

/** Milliseconds to wait before searching again. It grows, since an import may take hours. */
export const pauseAfter = (tries) => Math.min(2000 * 1.2 ** tries, 60_000);
