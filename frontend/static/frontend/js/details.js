import { find, pageData } from "./dom.js";

const evidence = pageData("evidence");
const MOST_LINES = 40; // more would hide the photos
const pair = find(".pair");
const pictures = [...pair.querySelectorAll("img")];

/** From fractions of a picture to pixels of the overlay, which spans both pictures however they are laid out. */
function projection(picture) {
  const origin = pair.getBoundingClientRect();
  const { left, top, width, height } = picture.getBoundingClientRect();
  return ([x, y]) => `${(left - origin.left + x * width).toFixed(1)} ${(top - origin.top + y * height).toFixed(1)}`;
}

const polygon = (points, project) => (points.length ? `M${points.map(project).join("L")}Z` : "");
const corners = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
const dot = (point) => `M${point}m-1.5 0a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0`;

function matchPaths(ends) {
  const stride = Math.ceil(ends.length / MOST_LINES);
  return ends.map(([from, to], index) => dot(from) + dot(to) + (index % stride ? "" : `M${from}L${to}`));
}

function draw() {
  const [inQuery, inPhoto] = pictures.map(projection);
  const ends = evidence.tentative.map(([x1, y1, x2, y2]) => [inQuery([x1, y1]), inPhoto([x2, y2])]);
  const paths = {
    tentative: matchPaths(ends.filter((_, index) => !evidence.inlier[index])),
    inliers: matchPaths(ends.filter((_, index) => evidence.inlier[index])),
    region: [polygon(evidence.query_region, inQuery), polygon(evidence.photo_region, inPhoto)],
    ignored: [
      ...evidence.query_ignored.map((patch) => polygon(corners(patch), inQuery)),
      ...evidence.photo_ignored.map((patch) => polygon(corners(patch), inPhoto)),
    ],
  };
  for (const [layer, parts] of Object.entries(paths)) {
    find(`.layer-${layer}`).setAttribute("d", find(`[name=${layer}]`).checked ? parts.join("") : "");
  }
}

const observer = new ResizeObserver(draw);
for (const target of [pair, ...pictures]) observer.observe(target);
find(".layers").addEventListener("change", draw);
