import { find, pageData } from "../dom.js";
import { get, send } from "../http.js";

const BUSY_MS = 900;
const IDLE_MS = 5000;
const REMEMBERED = "visearch-albums";

export const rules = pageData("album-rules");

/** The album as the server last gave it. It sends "change", and "gone" once the key opens nothing. */
export const store = Object.assign(new EventTarget(), { id: rules.id, key: location.hash.slice(1), album: null, chosen: null });
let timer = null;

export const url = (path = "") => `${rules.api}${store.id}/${path}`;
export const pictureUrl = (photo, size) => url(`photos/${photo.id}/${size}/`);
export const ownLink = () => `${location.origin}${rules.home}${store.id}/#${store.key}`;
export const call = (method, path, body, onProgress) => send(method, url(path), body, onProgress, { headers: { "X-Album-Key": store.key } });
export const change = async (method, path, body = {}) => show(await call(method, path, body));
export const onChange = (draw) => store.addEventListener("change", () => draw(store.album));
export const chosenPhoto = () => store.album.photos.find((photo) => photo.id === store.chosen);

export function choose(id) {
  store.chosen = id;
  store.dispatchEvent(new Event("change"));
  if (id !== null) store.dispatchEvent(new Event("choose"));
}

export async function start(title) {
  const { id, key, url: link } = await send("POST", rules.api, { title: title.slice(0, 200) });
  Object.assign(store, { id, key });
  history.replaceState(null, "", link);
  await refresh();
}

export async function refresh() {
  clearTimeout(timer);
  try {
    if (!document.hidden || !store.album) {
      const response = await get(url(`?since=${store.album?.version ?? 0}`), { headers: { "X-Album-Key": store.key } });
      if (response.status === 200) show(await response.json());
    }
    find("#stale").hidden = true;
  } catch (error) {
    if (error.status === 404) {
      if (remembered().some(({ link }) => link === ownLink())) remember(null);
      return store.dispatchEvent(new Event("gone"));
    }
    find("#stale").hidden = false;
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, store.album?.busy ? BUSY_MS : IDLE_MS);
}

export async function deleteAlbum() {
  clearTimeout(timer);
  await call("DELETE", "", {}).catch((error) => {
    refresh();
    throw error;
  });
  remember(null);
}

function show(album) {
  if (album.version < store.album?.version) return album; // replies can overtake one another
  store.album = album;
  if (album.controls) remember({ id: album.id, title: album.name, total: album.total, expires: album.expires, link: ownLink() });
  store.dispatchEvent(new Event("change"));
  return album;
}

/** A browser may forbid storage; the link then is the only way back. */
export function remembered() {
  try {
    return JSON.parse(localStorage.getItem(REMEMBERED) ?? "[]").filter((album) => new Date(album.expires) > new Date());
  } catch {
    return [];
  }
}

function remember(album) {
  const others = remembered().filter(({ id }) => id !== store.id);
  try {
    localStorage.setItem(REMEMBERED, JSON.stringify(album ? [album, ...others] : others));
  } catch {
    // As above.
  }
}
