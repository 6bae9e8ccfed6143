export const find = (selector) => document.querySelector(selector);

/** The value that a template passed with `json_script`. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

/** A new element. Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Of two DOMRects. */
export const overlap = (one, other) => one.left < other.right && one.right > other.left && one.top < other.bottom && one.bottom > other.top;

export const counted = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

export const kilometres = (metres) => (metres / 1000).toLocaleString("en-GB", { maximumSignificantDigits: 2 });

/** Calls `act` with the form and the button that was pressed, in place of submitting it. */
export function onSubmit(selector, act) {
  find(selector).addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target, event.submitter);
  });
}

/** Calls `receive` with the files of each choice in `input`, even one that was made before this script arrived. */
export function onFiles(input, receive) {
  function take() {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) receive(files);
  }
  input.addEventListener("change", take);
  queueMicrotask(take);
}

/** Calls `receive` with the DataTransfer of files that are dropped anywhere on the page. */
export function onDrop(receive) {
  const show = (dragging) => document.body.classList.toggle("dragging", dragging);
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    show(true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || show(false));
  document.addEventListener("drop", (event) => {
    show(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    receive(event.dataTransfer);
  });
}
