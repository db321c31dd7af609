// Requests. A failure throws a Problem, whose message is meant for the user.

export const UNREACHABLE = "The server cannot be reached.";
const SIGNED_OUT = "You are signed out. Reload the page.";
// Changes are sent in turn, so one that never ends would hold up all later ones.
const PATIENCE_MILLISECONDS = 120_000;

const csrf = document.getElementById("csrf");

export class Problem extends Error {
  /** The status is 0 if no answer came. */
  constructor(message = UNREACHABLE, status = 0) {
    super(status === 401 ? SIGNED_OUT : message);
    this.status = status;
  }
}

/** For requests that nobody asked for, and that will be made again. */
export function ignoreProblem(error) {
  if (!(error instanceof Problem)) throw error;
}

export function address(path, query = {}) {
  const url = new URL(document.documentElement.dataset.root + path, location.origin);
  url.search = new URLSearchParams(query);
  return url;
}

export function csrfToken() {
  return csrf.content;
}

/** Another tab may have begun a new session. Says whether it has, for the same user. */
export async function renewToken() {
  const before = csrf.content;
  const fresh = (await fetchPage(address("help")).catch(ignoreProblem))?.getElementById("csrf");
  if (fresh?.dataset.user === csrf.dataset.user) csrf.content = fresh.content;
  return csrf.content !== before;
}

export function get(path, query) {
  return send("GET", address(`api/v1/${path}`, query));
}

export function write(method, path, body) {
  return send(method, address(`api/v1/${path}`), body);
}

/** The body is a FormData, or else is sent as JSON. */
export async function send(method, url, body) {
  const headers = { "X-CSRF-Token": csrfToken() };
  const isJson = !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const response = await reach(url, { method, headers, body: isJson ? JSON.stringify(body) : body });
  if (response.status === 403 && (await renewToken())) return send(method, url, body);
  await requireOk(response);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

/** Throws what a download from this address would only save as a file. */
export async function requireFile(url) {
  const response = await reach(url);
  await requireOk(response);
  await response.body.cancel();
}

/** Another page of the site, from which to take parts. */
export async function fetchPage(url) {
  const response = await reach(url);
  if (response.redirected) throw new Problem(SIGNED_OUT, 401);
  const text = await response.text().catch(unreachable);
  const page = new DOMParser().parseFromString(text, "text/html");
  if (response.ok) return page;
  throw new Problem(page.querySelector("[role=alert]")?.textContent, response.status);
}

async function requireOk(response) {
  if (response.ok) return;
  const answer = await response.json().catch(() => null);
  throw new Problem(answer?.error?.message, response.status);
}

function reach(url, options) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  return fetch(url, { ...options, signal }).catch(unreachable);
}

function unreachable() {
  throw new Problem();
}
