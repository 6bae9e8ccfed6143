import { find } from "./dom.js";

/** Sends form data, or any other body as JSON, and resolves to the reply. Unlike fetch, it can report upload progress. */
export function send(method, url, body, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const isForm = body instanceof FormData;
    request.open(method, url);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", find("[name=csrfmiddlewaretoken]").value);
    if (!isForm) request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error("The server could not be reached. Check the connection and try again."));
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(new Error(causeOf(request))));
    request.send(isForm ? body : JSON.stringify(body));
  });
}

function causeOf({ response, status }) {
  if (!response) return `The server answered ${status}. Reload the page and try again.`;
  return response.error ?? Object.values(response).flat().join(" ");
}

export async function get(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response;
}
