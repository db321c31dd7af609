// Fills in a viewer's similar photos, after the rest, since they take longest to find.
import { get, ignoreProblem } from "./server.js";
import { thumbnailLink } from "./thumbnails.js";

const SHOWN = 9;

export async function showSimilar(viewer) {
  const section = viewer.querySelector(".similar");
  if (!section) return;
  const id = Number(viewer.dataset.photo);
  const found = await get("search", { q: `similar:${id}`, limit: SHOWN + 1 }).catch(ignoreProblem);
  const others = (found?.photos ?? []).filter((photo) => photo.id !== id).slice(0, SHOWN);
  section.lastElementChild.replaceChildren(...others.map(thumbnailLink));
  section.hidden = !others.length;
}
