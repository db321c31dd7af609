// The controls that tag or delete: for the photo that they stand in, or else for the selection.
import { counted, on } from "./dom.js";
import { correct, move, undoEdit } from "./edits.js";
import { refresh } from "./live.js";
import { selected, stopSelecting } from "./selection.js";
import { toast } from "./toast.js";

on("click", "[data-add]", (button) => apply(button, correct, "add", button.dataset.add));
on("click", "[data-remove]", (button) => apply(button, correct, "remove", button.dataset.remove));
on("click", "[data-move]", (button) => apply(button, move, button.dataset.move));

on("submit", "[data-tagging]", (form, event) => {
  event.preventDefault();
  const tag = form.elements.tag.value.trim();
  form.reset();
  if (tag) apply(form, correct, event.submitter.value, tag);
});

on("answered", "#rename", (_, { detail: edit }) => {
  const verb = edit.pending ? "Renaming" : "Renamed";
  toast(`${verb} it on ${counted(edit.count, "photo")}.`, async () => {
    await undoEdit(edit);
    await refresh();
  });
});

async function apply(control, change, ...details) {
  const photo = control.closest("[data-photo]");
  await change(photo ? [Number(photo.dataset.photo)] : selected(), ...details);
  if (!photo) stopSelecting();
}
