// A double tap sends a form once. Forms that a script sends look after themselves.
const PATIENCE_MS = 3000; // after this, a second press means that the first got nowhere
let sentAt = -Infinity;

addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.timeStamp - sentAt < PATIENCE_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", () => (sentAt = -Infinity));
