// Follows a list's `rel=next` link before it comes into view, and returns to the same place
// after a reload or Back.
import { fetchPage } from "./server.js";

const AHEAD = "1500px";

const items = document.getElementById("items");
const link = document.querySelector("a[rel=next]");
let pages = 1;
let loading;
let saving;

/** Adds the next page, if there is one. */
export function loadMore() {
  if (link?.isConnected) loading ??= append().finally(() => (loading = undefined));
  return loading;
}

export const restored = link ? restore().finally(follow) : Promise.resolve();

async function append() {
  const page = await fetchPage(link.href);
  items.append(...page.getElementById("items").children);
  const next = page.querySelector("a[rel=next]");
  if (next) link.href = next.getAttribute("href");
  else link.remove();
  pages += 1;
}

async function restore() {
  history.scrollRestoration = "manual";
  const place = history.state?.place;
  while (pages < place?.pages && link.isConnected) await loadMore();
  if (place) scrollTo(0, place.top);
}

function follow() {
  const observer = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      await loadMore();
      // Observing anew reports the link again if it is still near.
      observer.unobserve(link);
      observer.observe(link);
    },
    { rootMargin: AHEAD },
  );
  observer.observe(link);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    loadMore();
  });
  addEventListener("click", savePlace, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, 150);
  });
}

export function savePlace() {
  history.replaceState({ ...history.state, place: { pages, top: scrollY } }, "");
}
