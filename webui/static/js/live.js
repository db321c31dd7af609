// The one way to bring the page and the viewer up to date: their parts are replaced from a fresh
// copy. A `data-live` part follows every change. A `data-fills-in` part follows only the queue.
import { emit } from "./dom.js";
import { fetchPage, ignoreProblem } from "./server.js";

const PARTS = "[data-live], [data-fills-in]";
const FOCUSABLE = "a[href], button, summary, input";
// Signs that somebody is at work in the grid.
const GRID_IN_USE = "#lightbox[open], #selection:not([hidden]), body [data-mark], [data-extended]";

const behind = new WeakSet();
const fetching = new WeakSet();
const regions = () => [...document.querySelectorAll("#page, #lightbox > .viewer")];

export function refresh() {
  for (const part of document.querySelectorAll("[data-live]")) behind.add(part);
  return catchUp();
}

/** Only in a region that has an element which matches `follower`. */
export function followProgress(follower) {
  for (const region of regions().filter((each) => each.querySelector(follower))) {
    for (const part of region.querySelectorAll(PARTS)) behind.add(part);
  }
}

/** A part that is in use, or whose page cannot be had, stays behind until the next call. */
export function catchUp() {
  return Promise.all(regions().map(update));
}

async function update(region) {
  const parts = [...region.querySelectorAll(PARTS)].filter((p) => behind.has(p) && !isInUse(p));
  if (!parts.length || fetching.has(region)) return;
  for (const part of parts) behind.delete(part);
  fetching.add(region);
  const page = await fetchPage(region.dataset.address ?? location.href).catch(ignoreProblem);
  fetching.delete(region);
  for (const part of parts) {
    if (!page || isInUse(part)) behind.add(part);
    if (!behind.has(part)) replace(part, page.getElementById(part.id));
  }
  if (!page) return;
  emit("redrawn");
  await update(region);
}

function isInUse(part) {
  const fields = [...part.querySelectorAll("input:not([type=checkbox])")];
  if (fields.some((field) => field.value !== field.defaultValue)) return true;
  return part.matches("[data-fills-in]") && document.querySelector(GRID_IN_USE);
}

function replace(part, fresh) {
  if (!fresh) return;
  for (const details of part.querySelectorAll("details[id][open]")) {
    fresh.querySelector(`#${details.id}`)?.setAttribute("open", "");
  }
  if (part.isEqualNode(fresh)) return;
  const focused = [...part.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  part.replaceWith(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}
