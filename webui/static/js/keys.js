// A key presses the control that names it in `aria-keyshortcuts`. A control inside a
// `data-key-scope` answers only while the focus is there, and then comes first.
import { close } from "./viewer.js";

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey) return;
  const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
  if ((event.ctrlKey || event.metaKey) && key !== "z") return;
  if (event.target.matches("input:not([type=checkbox])")) {
    if (key === "Escape") event.target.blur();
    return;
  }
  const control = controlFor(key, event.target.closest("[data-key-scope]"));
  if (!control) return;
  event.preventDefault();
  if (control.matches("input:not([type=checkbox])")) {
    if (control.closest("[inert]")) close();
    control.focus();
    control.select();
  } else if (!event.repeat || key.startsWith("Arrow")) {
    control.click();
  }
});

function controlFor(key, scope) {
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  // The viewer covers the page, but leaves the header its keys.
  const isFree = (control) =>
    !control.closest("[data-key-scope], [inert] main") && control.checkVisibility();
  return scope?.querySelector(selector) ?? [...document.querySelectorAll(selector)].find(isFree);
}
