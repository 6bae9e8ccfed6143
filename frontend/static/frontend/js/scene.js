import { element } from "./dom.js";

const SHOWN_MS = 2400;

/** A homography between fractions, as the CSS transform of a layer that fills a frame of this size. */
function warp([[a, b, c], [d, e, f], [g, h, i]], width, height) {
  const sign = Math.sign((g + h) / 2 + i); // browsers drop whatever lies behind the viewer
  const columns = [a, (d * height) / width, 0, g / width, (b * width) / height, e, 0, h / height, 0, 0, sign, 0, c * width, f * height, 0, i];
  return `matrix3d(${columns.map((value) => sign * value)})`;
}

/** Fades a view's aligned photos over its centre. Returns a function that sets the view. */
export function playScenes(frame, { button, slider, onShow }) {
  let photos = [];
  let timer = null;

  function place() {
    const { width, height } = frame.getBoundingClientRect();
    photos.forEach(({ to_centre }, index) => (frame.children[index].style.transform = warp(to_centre, width, height)));
  }

  function show(index) {
    // Only the next photo is fetched ahead.
    for (const wanted of [index, (index + 1) % photos.length]) frame.children[wanted].src ||= photos[wanted].photo.preview_url;
    [...frame.children].forEach((layer, other) => {
      layer.classList.toggle("shown", other === index);
      layer.ariaHidden = other !== index;
    });
    slider.value = index;
    slider.ariaValueText = `${index + 1} of ${photos.length}`;
    onShow(photos[index].photo);
  }

  function play(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => document.hidden || show((slider.valueAsNumber + 1) % photos.length), SHOWN_MS) : null;
    button.textContent = playing ? "Pause" : "Play";
  }

  button.addEventListener("click", () => play(!timer));
  slider.addEventListener("input", () => {
    play(false);
    show(slider.valueAsNumber);
  });
  new ResizeObserver(place).observe(frame);
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches);

  return (view) => {
    photos = view.photos;
    frame.style.setProperty("--shape", view.width / view.height);
    frame.replaceChildren(...photos.map(({ photo }) => element("img", { alt: photo.title || photo.name })));
    slider.max = photos.length - 1;
    place();
    show(0);
    play(Boolean(timer));
  };
}
