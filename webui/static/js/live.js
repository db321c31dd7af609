// Brings the parts marked `data-live` up to date, from a fresh copy of their page.
import { fetchPage } from "./server.js";

const FOCUSABLE = "a[href], button, summary";
const latest = new WeakMap();

export async function refresh(root = document, url = location.href) {
  const request = fetchPage(url);
  latest.set(root, request);
  const page = await request;
  if (latest.get(root) !== request) return;
  for (const part of root.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) replace(part, fresh);
  }
}

function replace(part, fresh) {
  for (const details of part.querySelectorAll("details[open]")) {
    fresh.querySelector(`#${details.id}`)?.setAttribute("open", "");
  }
  if (part.isEqualNode(fresh)) return;
  const focused = [...part.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  part.replaceWith(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}
