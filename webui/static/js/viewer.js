// Shows a photo over the page. The address says which, as `?photo=ID`, so Back closes it.
import { on } from "./dom.js";
import { refresh } from "./live.js";
import { loadMore, restored, savePlace } from "./scrolling.js";
import "./selection.js";
import { address, fetchPage } from "./server.js";
import { showSimilar } from "./similar.js";

const SWIPE_PIXELS = 50;

const lightbox = document.getElementById("lightbox");
const page = document.getElementById("page");
const wanted = () => new URLSearchParams(location.search).get("photo");
const links = () => [...page.querySelectorAll("[data-view]")];
const linkTo = (id) => links().find((link) => link.dataset.view === id);
// A photo's own page has a viewer already, and its links are followed as usual.
const standing = page.querySelector(".viewer");

if (standing) {
  showSimilar(standing);
} else {
  on("click", "[data-view]", open);
  on("click", "[data-close]", close);
  on("click", "[data-step]", (button) => step(Number(button.dataset.step)));
  on("touchstart", ".stage", followSwipe);
  addEventListener("popstate", show);
  restored.then(show);
}

document.addEventListener("edited", () => update(".viewer"));
// Tags that are shown already must not change places under the pointer.
document.addEventListener("progressed", () => update(".viewer:has([data-state=waiting])"));

function update(selector) {
  const viewer = document.querySelector(selector);
  if (viewer) refresh(viewer, viewer.dataset.address);
}

function open(link, event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const depth = (history.state?.depth ?? 0) + 1;
  history.pushState({ ...history.state, depth }, "", addressWith(link.dataset.view));
  show();
}

function close() {
  if (history.state?.depth) return history.go(-history.state.depth);
  history.replaceState(history.state, "", addressWith(null));
  show();
}

async function step(direction) {
  if (links().indexOf(linkTo(wanted())) >= links().length - 2) await loadMore();
  const next = neighbour(direction);
  if (!next) return;
  history.replaceState(history.state, "", addressWith(next.dataset.view));
  savePlace();
  await show();
}

function neighbour(direction) {
  const index = links().indexOf(linkTo(wanted()));
  return index < 0 ? undefined : links()[index + direction];
}

async function show() {
  const id = wanted();
  if (!id) return hide();
  const q = new URLSearchParams(location.search).get("q") ?? "";
  const fetched = await fetchPage(linkTo(id)?.href ?? address(`photos/${Number(id)}`, { q }));
  if (wanted() !== id) return;
  const viewer = fetched.querySelector(".viewer");
  const [back, forward] = viewer.querySelectorAll("[data-step]");
  back.disabled = !neighbour(-1);
  forward.disabled = !neighbour(1) && !(linkTo(id) && page.querySelector("a[rel=next]"));
  lightbox.replaceChildren(viewer);
  lightbox.open = page.inert = true;
  lightbox.focus();
  const upcoming = neighbour(1)?.querySelector("img");
  if (upcoming) new Image().src = upcoming.src.replace("/thumbnail?", "/preview?");
  await showSimilar(viewer);
}

function hide() {
  const shown = lightbox.firstElementChild?.dataset.photo;
  lightbox.open = page.inert = false;
  lightbox.replaceChildren();
  linkTo(shown)?.focus();
}

function addressWith(id) {
  const url = new URL(location.href);
  if (id) url.searchParams.set("photo", id);
  else url.searchParams.delete("photo");
  return url;
}

function followSwipe(stage, { touches }) {
  if (touches.length > 1 || visualViewport.scale > 1) return;
  const start = touches[0];
  const finish = ({ touches: left, changedTouches: [end] }) => {
    const [across, down] = [start.clientX - end.clientX, start.clientY - end.clientY];
    const isSwipe = !left.length && Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down));
    if (isSwipe) step(Math.sign(across));
  };
  stage.addEventListener("touchend", finish, { once: true });
}
