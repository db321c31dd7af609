// Shows a photo over the page. The address says which, as `?photo=ID`, so Back closes it.
import { on } from "./dom.js";
import { loadMore, nextLink, restored, savePlace } from "./scrolling.js";
import "./selection.js";
import { address, fetchPage, ignoreProblem } from "./server.js";
import { showSimilar } from "./similar.js";
import { onSwipe } from "./swiping.js";

const lightbox = document.getElementById("lightbox");
const page = document.getElementById("page");
const links = () => [...page.querySelectorAll("[data-view]")];
const linkTo = (id) => links().find((link) => link.dataset.view === id);
const shown = () => lightbox.firstElementChild?.dataset.photo;
// A photo's own page has a viewer already, and its links are followed as usual.
const standing = page.querySelector(".viewer");
// The photo that is on its way. Quick steps count from there.
let awaited;

if (standing) {
  showSimilar(standing);
} else {
  on("click", "[data-view]", open);
  on("click", "[data-close]", close);
  on("click", "[data-step]", (button) => step(Number(button.dataset.step)));
  onSwipe(".stage", step);
  addEventListener("popstate", followAddress);
  restored.then(followAddress);
}

// An undone tag returns only when its batch has been ranked again. Otherwise the viewer does not
// follow the queue, or tags would change places under the pointer.
document.addEventListener("changed", ({ detail }) => detail.undone && follow(true));
document.addEventListener("settled", () => follow(false));

function follow(wanted) {
  document.querySelector(".viewer .details")?.toggleAttribute("data-follows-progress", wanted);
}

export function close() {
  hide();
  if (history.state?.depth) history.go(-history.state.depth);
  else history.replaceState(history.state, "", addressWith(null));
}

function open(link, event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(link.dataset.view, (url) => {
    history.pushState({ ...history.state, depth: (history.state?.depth ?? 0) + 1 }, "", url);
  });
}

async function step(direction) {
  const from = () => awaited?.id ?? shown();
  if (direction > 0 && !neighbour(from(), 1)) await loadMore();
  const next = neighbour(from(), direction)?.dataset.view;
  if (!next) return;
  if (!neighbour(next, 2)) loadMore().catch(ignoreProblem);
  await show(next, (url) => {
    history.replaceState(history.state, "", url);
    savePlace();
  });
}

function neighbour(id, steps) {
  const index = links().indexOf(linkTo(id));
  return index < 0 ? undefined : links()[index + steps];
}

async function followAddress() {
  const id = new URLSearchParams(location.search).get("photo");
  if (!id) return hide();
  await show(id).catch((error) => {
    history.replaceState(history.state, "", addressWith(shown()));
    throw error;
  });
}

/** The address is recorded only with the picture, so that the two agree on a bad network. */
async function show(id, record) {
  const mine = (awaited = { id });
  const { q = "", possible = 0 } = Object.fromEntries(new URLSearchParams(location.search));
  document.body.classList.add("opening");
  let fetched;
  try {
    fetched = await fetchPage(linkTo(id)?.href ?? address(`photos/${Number(id)}`, { q, possible }));
    if (awaited !== mine) return;
  } finally {
    if (awaited === mine) stopWaiting();
  }
  record?.(addressWith(id));
  const viewer = fetched.querySelector(".viewer");
  const [back, forward] = viewer.querySelectorAll("[data-step]");
  back.disabled = !neighbour(id, -1);
  forward.disabled = !neighbour(id, 1) && !(linkTo(id) && nextLink());
  lightbox.replaceChildren(viewer);
  lightbox.open = page.inert = true;
  lightbox.scrollTop = 0;
  lightbox.focus();
  const upcoming = neighbour(id, 1)?.querySelector("img");
  if (upcoming) new Image().src = upcoming.src.replace("/thumbnail?", "/preview?");
  await showSimilar(viewer);
}

function hide() {
  const link = linkTo(shown());
  stopWaiting();
  lightbox.open = page.inert = false;
  lightbox.replaceChildren();
  link?.focus();
}

function stopWaiting() {
  awaited = undefined;
  document.body.classList.remove("opening");
}

function addressWith(id) {
  const url = new URL(location.href);
  if (id) url.searchParams.set("photo", id);
  else url.searchParams.delete("photo");
  return url;
}
