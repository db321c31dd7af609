// Shares or withholds the photo that a control stands in, or else the selection.
import { counted, on } from "./dom.js";
import { refresh } from "./live.js";
import { selected, stopSelecting } from "./selection.js";
import { write } from "./server.js";
import { toast } from "./toast.js";

on("click", "[data-share]", async (button) => {
  const viewer = button.closest(".viewer");
  const photos = viewer ? [Number(viewer.dataset.photo)] : selected();
  const shared = button.dataset.share === "true";
  await write("PATCH", "photos", { photos, shared });
  markTiles(shared, (id) => photos.includes(id));
  if (viewer) await refresh(viewer, viewer.dataset.address);
  else stopSelecting();
  toast(`${shared ? "Shared" : "Withheld"} ${counted(photos.length, "photo")}.`);
  if (document.getElementById("sharing")) await refresh();
});

on("answered", "#sharing form", (_, { detail: batch }) => markTiles(batch.shared, () => true));

function markTiles(shared, concerns) {
  for (const badge of document.querySelectorAll(".tile .badge.shared")) {
    if (concerns(Number(badge.parentElement.dataset.photo))) badge.hidden = !shared;
  }
}
