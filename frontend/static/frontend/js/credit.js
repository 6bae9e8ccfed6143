import { element } from "./dom.js";

const linked = (text, href) => (href ? element("a", { href, rel: "noopener noreferrer nofollow" }, text) : text);

/** A photo's author, source and licence, as `parts/credit.html` gives them. */
export function credit({ author, source_url, licence, licence_url }) {
  const parts = [(author || source_url) && linked(author || "Source", source_url), licence && linked(licence, licence_url)].filter(Boolean);
  return element("span", { className: "credit" }, ...parts.flatMap((part) => [" · ", part]).slice(1));
}

/** The same as plain text after a label, for a tooltip. */
export const credited = (label, photo) => [label, photo.author, photo.licence].filter(Boolean).join(" · ");
