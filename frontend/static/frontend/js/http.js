import { find } from "./dom.js";

/** Sends form data, or any other body as JSON, and resolves to the reply. Unlike fetch, it can report upload progress. */
export function send(method, url, body, onProgress = () => {}, headers = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const isForm = body instanceof FormData;
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", find("[name=csrfmiddlewaretoken]").value);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    if (!isForm) request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error("The server could not be reached. Check the connection and try again."));
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(refusal(request)));
    request.send(isForm ? body : JSON.stringify(body));
  });
}

const refusal = (request) => Object.assign(new Error(causeOf(request)), { status: request.status });

function causeOf({ response, status }) {
  if (!response) return `The server answered ${status}. Reload the page and try again.`;
  return response.error ?? Object.values(response).flat().join(" ");
}

export async function get(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw refusal({ status: response.status, response: await response.json().catch(() => null) });
  return response;
}
