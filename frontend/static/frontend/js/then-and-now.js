import { find } from "./dom.js";

const [wipe, slider, picture, link] = [".wipe", ".wipe input", ".wipe img", "#link"].map(find);
const show = () => wipe.style.setProperty("--at", `${slider.value}%`);

function follow({ clientX }) {
  const { left, width } = wipe.getBoundingClientRect();
  slider.value = (100 * (clientX - left)) / width;
  show();
}

wipe.style.setProperty("--shape", picture.getAttribute("width") / picture.getAttribute("height"));
slider.addEventListener("input", show);
wipe.addEventListener("pointerdown", (event) => wipe.setPointerCapture(event.pointerId));
wipe.addEventListener("pointermove", (event) => wipe.hasPointerCapture(event.pointerId) && follow(event));
wipe.addEventListener("click", (event) => {
  follow(event);
  slider.focus({ preventScroll: true, focusVisible: false });
});
show();

find("#copy").addEventListener("click", async () => {
  link.select();
  try {
    await navigator.clipboard.writeText(link.value);
    find("#copied").textContent = "The link is copied.";
  } catch {
    find("#copied").textContent = "The link is selected, for you to copy."; // a site on plain HTTP has no clipboard
  }
});
