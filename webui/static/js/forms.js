// Sends a form marked `data-method` to the API. Its `method` is "dialog", so that the browser sends
// nothing before this script has loaded. In `data-done`, {field:noun} counts a field of the answer.
import { change } from "./changes.js";
import { counted, emit, on } from "./dom.js";
import { undoEdit } from "./edits.js";
import { once } from "./presses.js";
import { send } from "./server.js";
import { toastAfterReload } from "./toast.js";

on("submit", "form[data-method]", (form, event) => {
  event.preventDefault();
  once(form, () => submit(form));
});

on("change", "[data-submits]", (box) => box.form.requestSubmit());

async function submit(form) {
  const { method, confirm: question, done = "", reload } = form.dataset;
  if (question && !confirm(question)) return;
  const [url, body] = [addressOf(form), bodyOf(form)];
  await change(async () => {
    const answer = await send(method, url, body).catch((error) => {
      for (const box of switches(form)) box.checked = box.defaultChecked;
      throw error;
    });
    for (const box of switches(form)) box.defaultChecked = box.checked;
    form.reset();
    emit("answered", answer, form);
    if (form.id === "rename") return renamed(answer);
    const message = done.replace(/{(\w+)(?::([^}]+))?}/g, (_, field, noun) =>
      noun ? counted(answer[field], noun) : answer[field],
    );
    if (reload === undefined) return { message };
    toastAfterReload(message);
    return {};
  });
}

/** A list marked `data-action` chooses where its form goes. */
function addressOf(form) {
  return form.querySelector("select[data-action]")?.value ?? form.getAttribute("action");
}

function bodyOf(form) {
  const fields = new FormData(form);
  for (const box of switches(form)) fields.set(box.name, box.checked);
  return form.enctype === "multipart/form-data" ? fields : Object.fromEntries(fields);
}

function switches(form) {
  return form.querySelectorAll("[type=checkbox][data-submits]");
}

function renamed(edit) {
  const message = `${edit.pending ? "Renaming" : "Renamed"} it on ${counted(edit.count, "photo")}.`;
  return { message, undo: () => undoEdit(edit) };
}
