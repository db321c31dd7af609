// Follows a list's `rel=next` link before it comes into view, and returns to the same place
// after a reload or Back.
import { emit, on, sleep } from "./dom.js";
import { fetchPage, ignoreProblem } from "./server.js";

const AHEAD = "1500px";
const RETRY_MILLISECONDS = 2000;

export const nextLink = () => document.querySelector("a[rel=next]");
const observer = new IntersectionObserver(approach, { rootMargin: AHEAD });
let pages = 1;
let loading, saving;

/** Adds the next page, if there is one. */
export async function loadMore() {
  if (nextLink()) await (loading ??= append(nextLink()).finally(() => (loading = undefined)));
}

export function savePlace() {
  history.replaceState({ ...history.state, place: { pages, top: scrollY } }, "");
}

export const restored = restore().catch(ignoreProblem).then(follow);

async function append(link) {
  const page = await fetchPage(link.href);
  // The list may have been drawn anew meanwhile.
  if (!link.isConnected) return;
  const items = document.getElementById("items");
  items.append(...page.getElementById("items").children);
  items.dataset.extended = "";
  const next = page.querySelector("a[rel=next]");
  if (next) link.replaceWith(next);
  else link.remove();
  pages += 1;
  emit("redrawn");
}

async function restore() {
  // Or closing the viewer, which goes back, would also scroll back.
  history.scrollRestoration = "manual";
  const place = history.state?.place;
  while (pages < place?.pages && nextLink()) await loadMore();
  if (place) scrollTo(0, place.top);
}

function follow() {
  observe();
  document.addEventListener("redrawn", observe);
  on("click", "a[rel=next]", (_, event) => {
    event.preventDefault();
    loadMore();
  });
  addEventListener("click", savePlace, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, 150);
  });
}

/** Observing anew reports the link again if it is still near. */
function observe() {
  observer.disconnect();
  if (nextLink()) observer.observe(nextLink());
}

async function approach(entries) {
  const { isIntersecting, target: link } = entries.at(-1);
  if (!isIntersecting) return;
  try {
    await loadMore();
  } catch (error) {
    ignoreProblem(error);
    link.textContent = `${error.message} Trying again…`;
    await sleep(RETRY_MILLISECONDS);
    observe();
  }
}
