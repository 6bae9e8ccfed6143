import { counted, element, find } from "./dom.js";
import { ask } from "./finder.js";

const LONGEST = 64;

/** Keeps values with this entry of the browser's history, for Back and reload. */
export const keep = (values) => history.replaceState({ ...history.state, ...values }, "");

/** A long text loses its middle, since a scan's name often differs from the next only at its end. */
export function shortened(text) {
  const letters = [...text];
  if (letters.length <= LONGEST) return text;
  const [start, end] = [letters.slice(0, LONGEST / 2).join(""), letters.slice(-LONGEST / 2).join("")];
  return `${start.replace(/ \S{0,9}$/, " ")}…${end.replace(/^\S{0,9} /, " ")}`;
}

export const photosIn = ({ count, count_is_exact }) => (count_is_exact ? counted(count, "photo") : `Over ${counted(count - 1, "photo")}`);

export const looksMark = (photo) => (photo.by_looks ? element("span", { className: "pill" }, "By its looks") : "");

/**
 * Gives `show(parameters)`, which fills `list` with a `card(photo)` for each photo that passes, and "Show more".
 * `onShow` is given each reply. After Back, as many are listed as were, and the one that was opened is in sight.
 */
export function openListing(url, list, card, onShow, onError) {
  const more = find("#more");
  let [asked, before, pages, total] = [null, null, 0, null];

  const setBusy = (busy) => (more.disabled = list.ariaBusy = busy);

  /** A search stops counting so as to answer at once. */
  async function countAll(page, parameters) {
    const reply = await ask(find("#filters").dataset.countUrl, parameters);
    if (reply && parameters === asked) onShow({ ...page, ...(total = { ...reply, count_is_exact: true }) });
  }

  /** Resolves to whether there is another. */
  async function addPage() {
    setBusy(true);
    const page = await ask(url, { ...asked, ...(pages && { before }) }).catch((error) => {
      setBusy(false);
      throw error;
    });
    if (!page) return false;
    setBusy(false);
    const cards = page.photos.map((photo) => Object.assign(card({ ...photo, by_looks: page.by_looks.includes(photo.id) }), { id: `photo-${photo.id}` }));
    list[pages++ ? "append" : "replaceChildren"](...cards);
    more.hidden = (before = page.next_before) === null;
    keep({ listed: String(new URLSearchParams(asked)), pages });
    onShow({ ...page, ...total }, pages === 1);
    if (!page.count_is_exact && !total) countAll(page, asked).catch(onError);
    return !more.hidden;
  }

  more.addEventListener("click", () => addPage().catch(onError));
  list.addEventListener("click", ({ target }) => target.closest("a") && keep({ opened: target.closest("li").id }));

  return async function show(parameters) {
    const query = String(new URLSearchParams(parameters));
    const { listed, pages: earlier, opened } = history.state ?? {};
    [asked, pages, total] = [parameters, 0, null];
    for (const link of document.querySelectorAll("a[data-filtered]")) link.search = query;
    try {
      while ((await addPage()) && listed === query && pages < earlier);
    } catch (error) {
      list.replaceChildren(); // or the old photos would stand under the new filter
      more.hidden = true;
      onShow(null);
      throw error;
    }
    document.getElementById(opened)?.scrollIntoView({ block: "center" });
    keep({ opened: null });
  };
}
