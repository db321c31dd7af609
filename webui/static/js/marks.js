// Marks the grid's photos as they are shared or deleted, or confirmed or rejected for its own tag.
import { on } from "./dom.js";

const histories = new Map();
const tiles = () => [...document.querySelectorAll("main [data-photo]:not(.viewer)")];
const idOf = (tile) => Number(tile.dataset.photo);

document.addEventListener("changed", ({ detail: { photos, shared, mark, tags, undone } }) => {
  if (shared !== undefined) markShared(new Set(photos), shared);
  const subject = document.getElementById("items")?.dataset.subject?.toLowerCase();
  if (!mark || (tags && !tags.some((tag) => tag.toLowerCase() === subject))) return;
  for (const id of photos) {
    const earlier = histories.get(id) ?? [];
    histories.set(id, undone ? earlier.slice(0, -1) : [...earlier, mark]);
  }
  for (const tile of tiles()) {
    const latest = histories.get(idOf(tile))?.at(-1);
    if (latest) tile.dataset.mark = latest;
    else delete tile.dataset.mark;
  }
});

on("answered", "#sharing form", (_, { detail: batch }) => {
  markShared(new Set(tiles().map(idOf)), batch.shared);
});

function markShared(ids, shared) {
  for (const badge of document.querySelectorAll(".tile .badge.shared")) {
    if (ids.has(idOf(badge.parentElement))) badge.hidden = !shared;
  }
}
