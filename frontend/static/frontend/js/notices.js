const SCROLLED_PX = 24;
const CLEAR_PX = 8;
let floatedAt = 0;

/** Brings a notice into view. One in a .floats comes to the reader, and goes back to its place when they scroll on. */
export function reveal(notice) {
  const holder = notice.closest(".floats");
  if (!holder) return notice.scrollIntoView({ block: "nearest" });
  holder.classList.add("floating");
  const { top, bottom } = holder.getBoundingClientRect();
  const headings = [...document.querySelectorAll("main :is(h1, h2, h3)")].map((heading) => heading.getBoundingClientRect());
  const covered = headings.find((box) => box.top < bottom && box.bottom > top);
  if (covered) scrollBy(0, covered.top - bottom - CLEAR_PX);
  floatedAt = scrollY;
}

addEventListener("scroll", () => {
  if (Math.abs(scrollY - floatedAt) > SCROLLED_PX) document.querySelector(".floating")?.classList.remove("floating");
});
