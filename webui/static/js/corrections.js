// The controls that change photos: the photo that they stand in, or else the selection.
import { on } from "./dom.js";
import { correct, move, share } from "./edits.js";
import { once } from "./presses.js";
import { selected, stopSelecting } from "./selection.js";
import { addAndFollow } from "./spreading.js";

// As the server reads an upload's tags: between commas, and in quotes if one holds a comma.
const LISTED_TAG = /\s*"((?:[^"]|"")*)"?([^,]*)|[^,]+/g;

on("click", "[data-add]", (button) => apply(button, tag, "add", [button.dataset.add]));
on("click", "[data-remove]", (button) => apply(button, tag, "remove", [button.dataset.remove]));
on("click", "[data-move]", (button) => apply(button, move, button.dataset.move));
on("click", "[data-share]", (button) => apply(button, share, button.dataset.share === "true"));

on("submit", "[data-tagging]", async (form, event) => {
  event.preventDefault();
  const input = form.elements.tag;
  const typed = input.value;
  // Cleared at once, for the next tag. If this one does not arrive, it comes back.
  form.reset();
  if (!split(typed).length) return;
  try {
    await onPhotos(form, tag, event.submitter.value, split(typed));
  } catch (error) {
    input.value = [typed, input.value].filter(Boolean).join(", ");
    throw error;
  }
});

function tag(photos, verdict, tags) {
  // A review says for itself what its answers have changed.
  const follows = verdict === "add" && !document.getElementById("outcome");
  return follows ? addAndFollow(photos, tags) : correct(photos, verdict, tags);
}

function apply(button, ...what) {
  return once(button, () => onPhotos(button, ...what));
}

async function onPhotos(control, edit, ...details) {
  const photo = control.closest("[data-photo]");
  await edit(photo ? [Number(photo.dataset.photo)] : selected(), ...details);
  if (!photo) stopSelecting();
}

function split(text) {
  const unquoted = ([whole, quoted, rest]) =>
    quoted === undefined ? whole : quoted.replaceAll('""', '"') + rest;
  return [...text.matchAll(LISTED_TAG)].map((each) => unquoted(each).trim()).filter(Boolean);
}
