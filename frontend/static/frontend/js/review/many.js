import { counted, find, pageData } from "../dom.js";
import { redraw } from "../redraw.js";
import { openDesk } from "./desk.js";

const decide = openDesk(redraw);
const ticked = () => new FormData(find("#many")).getAll("item").map(Number);

function count() {
  if (!find("#many")) return;
  Object.assign(find("#accept"), { textContent: `Accept ${counted(ticked().length, "photo")}`, hidden: !ticked().length });
}

find("#live").addEventListener("change", count);
addEventListener("pageshow", count); // Back restores the ticks
find("#live").addEventListener("submit", (event) => {
  event.preventDefault();
  decide(find("#accept"), "queue/accept-many/", { ...pageData("shown"), item_ids: ticked() });
});
