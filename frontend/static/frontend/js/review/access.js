import { afterSaving, attempt, handleActions } from "../actions.js";
import { element, find, onSubmit } from "../dom.js";
import { send } from "../http.js";
import { redraw } from "../redraw.js";

// The server gives each secret once. It stays on screen, by the id of its row, for as long as that row is listed.
const secrets = new Map();

async function reload() {
  await redraw();
  for (const [row, secret] of secrets) document.getElementById(row)?.append(secret);
}

handleActions(reload, reload);
onSubmit("#live", (form, button) => {
  const { rows, advice, link } = form.dataset;
  attempt(button, async () => {
    const { id, token } = await send("POST", form.action, { name: form.elements.name.value });
    const field = element("input", { readOnly: true, value: link ? new URL(link.replace("TOKEN", token), location) : token });
    const secret = element("label", { className: "field secret" }, element("span", {}, advice), field);
    secrets.set(`${rows}-${id}`, secret);
    form.after(secret); // in case the connection is lost just now
    await afterSaving(reload);
    field.focus();
    field.select();
  });
});
