// Marks the grid's photos as they are deleted, or confirmed or rejected for the grid's own tag.

const grid = document.getElementById("items");
const histories = new Map();

document.addEventListener("edited", ({ detail: { photos, mark, tag, undone } }) => {
  if (!grid || (tag && tag.toLowerCase() !== grid.dataset.subject?.toLowerCase())) return;
  for (const id of photos) {
    const earlier = histories.get(id) ?? [];
    histories.set(id, undone ? earlier.slice(0, -1) : [...earlier, mark]);
  }
  for (const tile of grid.querySelectorAll("[data-photo]")) {
    const latest = histories.get(Number(tile.dataset.photo))?.at(-1);
    if (latest) tile.dataset.mark = latest;
    else delete tile.dataset.mark;
  }
});
