import { afterSaving, attempt, refused } from "../actions.js";
import { find } from "../dom.js";
import { send } from "../http.js";
import { reveal } from "../notices.js";
import "./naming.js";

export const api = (path) => new URL(find("#desk").dataset.api + path, location).pathname;

/** Presses the visible button that has the key as its aria-keyshortcuts. */
function pressByKey(event) {
  const typing = event.target.matches("input:not([type=checkbox], [type=radio]), select, textarea");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z1-9]$/i.test(event.key)) return;
  const button = find(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`);
  if (!button?.offsetParent) return;
  event.preventDefault();
  button.click();
}

/** Gives `decide(button, path, body)`, and offers to undo what it did. `reload` follows each, also when it is refused. */
export function openDesk(reload) {
  const undoable = [];
  let busy = false;

  async function decide(button, path, body) {
    if (busy) return null; // or a second key would answer an item that has not been seen
    busy = true;
    let decision = null;
    await attempt(button, async () => {
      decision = await send("POST", api(path), body).catch((error) => {
        if (error.status !== 409) throw error;
        if (button.id === "undo") undoable.pop(); // or it would stand in the way of the earlier ones for good
        showOutcome(undoable.at(-1)?.summary);
        return refused(error, reload);
      });
      await afterSaving(reload).finally(() => decision && announce(decision));
    });
    busy = false;
    return decision;
  }

  function announce({ id, summary, undoes }) {
    if (undoes) undoable.pop();
    else undoable.push({ id, summary });
    showOutcome(summary);
    reveal(find("#outcome"));
  }

  function showOutcome(summary = "") {
    find("#outcome").hidden = !summary;
    find("#done").textContent = summary;
    find("#undo").hidden = !undoable.length;
  }

  find("#undo").addEventListener("click", () => decide(find("#undo"), `decisions/${undoable.at(-1).id}/undo/`, {}));
  document.addEventListener("keydown", pressByKey);
  return decide;
}

/** The fields of name_fields.html, as the API takes them. */
export const namingIn = ({ elements: { name, wikipedia, geonames_id } }) => ({
  name: name.value,
  wikipedia: wikipedia.value || null,
  geonames_id: Number(geonames_id.value) || null,
});
