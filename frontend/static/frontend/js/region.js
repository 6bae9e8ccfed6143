const SMALLEST = 0.03; // of the photo's side; a smaller drag was a tap
const STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

/** Places `outline` over its photo. A region is [x1, y1, x2, y2] in fractions of the photo, or null. */
export function showRegion(outline, region) {
  outline.hidden = !region;
  if (!region) return;
  const [x1, y1, x2, y2] = region.map((fraction) => 100 * fraction);
  Object.assign(outline.style, { left: `${x1}%`, top: `${y1}%`, width: `${x2 - x1}%`, height: `${y2 - y1}%` });
}

/**
 * Lets a mouse or the arrow keys mark a region of `frame`. Returns a function that sets the region.
 * A finger only drags its corners, since one that crosses the photo means to scroll.
 */
export function editRegion(frame, onChange) {
  const outline = frame.querySelector(".region");
  let region = null;
  let start = null;

  function set(next) {
    region = next;
    showRegion(outline, region);
    onChange(region);
  }

  function pointOf(event) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
  }

  frame.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    const corner = event.target.dataset.corner?.split(" ");
    if (!corner && event.pointerType !== "mouse") return;
    start = corner ? corner.map((side) => region[side ^ 2]) : pointOf(event); // the opposite corner stays
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", (event) => {
    if (!start || !event.isPrimary) return;
    const [x, y] = pointOf(event);
    if (Math.abs(x - start[0]) < SMALLEST || Math.abs(y - start[1]) < SMALLEST) return;
    set([Math.min(x, start[0]), Math.min(y, start[1]), Math.max(x, start[0]), Math.max(y, start[1])]);
  });
  frame.addEventListener("lostpointercapture", (event) => {
    if (event.target === frame) start = null;
  });
  outline.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * STEP);
    set(event.shiftKey ? resized(region, dx, dy) : moved(region, dx, dy));
  });
  return set;
}

function moved([x1, y1, x2, y2], dx, dy) {
  const [x, y] = [clamp(dx, -x1, 1 - x2), clamp(dy, -y1, 1 - y2)];
  return [x1 + x, y1 + y, x2 + x, y2 + y];
}

const resized = ([x1, y1, x2, y2], dx, dy) => [x1, y1, clamp(x2 + dx, x1 + SMALLEST), clamp(y2 + dy, y1 + SMALLEST)];
