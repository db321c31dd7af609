// One press does one thing. By the second click of a double click, something else may lie under
// the pointer; and on a slow network, people press again.
import { on } from "./dom.js";

const REPEATABLE = "[data-step], input:not([type=checkbox])";

addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest(REPEATABLE)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

/** Does the work, unless this control's last press is still under way. */
export async function once(control, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = true;
  try {
    await work();
  } finally {
    control.ariaBusy = null;
  }
}

// The browser sends these itself. The page stays only if that is stopped, or comes back by Back.
on("submit", "form[method=post]", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = true;
  const release = () => (form.ariaBusy = null);
  for (const type of ["input", "pageshow"]) addEventListener(type, release, { once: true });
});
