{% load static %}// Keeps one page, which says that the server can't be reached. Nothing that passes through is ever stored.
const CACHE = "visearch-{{ version }}";
const OFFLINE = "{% url 'offline' %}";
const FILES = [
  "{% static 'frontend/css/base.css' %}",
  "{% static 'frontend/css/parts.css' %}",
  "{% static 'frontend/css/pages.css' %}",
  "{% static 'frontend/images/mark.svg' %}",
];

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll([OFFLINE, ...FILES].map((url) => new Request(url, { cache: "reload", credentials: "omit" })));
  await skipWaiting();
}

async function activate() {
  for (const name of await caches.keys()) if (name.startsWith("visearch-") && name !== CACHE) await caches.delete(name);
  await clients.claim();
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(activate()));
addEventListener("fetch", (event) => {
  const { request } = event;
  const standIn = request.mode === "navigate" ? OFFLINE : FILES.find((file) => request.url === location.origin + file);
  if (standIn && request.method === "GET") event.respondWith(fetch(request).catch(() => caches.match(standIn, { ignoreVary: true })));
});
