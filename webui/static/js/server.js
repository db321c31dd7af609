// Requests. A failure throws a Problem, whose message is meant for the user.

export class Problem extends Error {}

export const UNREACHABLE = "The server cannot be reached.";
const SIGNED_OUT = "You are signed out. Reload the page.";

export function address(path, query = {}) {
  const url = new URL(document.documentElement.dataset.root + path, location.origin);
  url.search = new URLSearchParams(query);
  return url;
}

export function csrfToken() {
  return document.getElementById("csrf").content;
}

export function get(path, query) {
  return send("GET", address(`api/v1/${path}`, query));
}

export function write(method, path, body) {
  return send(method, address(`api/v1/${path}`), body);
}

export async function send(method, url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": csrfToken() };
  const response = await reach(url, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => null);
  if (response.status === 401) throw new Problem(SIGNED_OUT);
  if (!response.ok) throw new Problem(answer?.error?.message ?? UNREACHABLE);
  return answer;
}

/** Another page of the site, from which to take parts. */
export async function fetchPage(url) {
  const response = await reach(url);
  if (response.redirected) throw new Problem(SIGNED_OUT);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) return page;
  throw new Problem(page.querySelector("[role=alert]")?.textContent ?? UNREACHABLE);
}

async function reach(url, options) {
  try {
    return await fetch(url, options);
  } catch {
    throw new Problem(UNREACHABLE);
  }
}
