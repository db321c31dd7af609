// Says what happened, or what went wrong.
import { Problem } from "./server.js";

const SHOWN_MILLISECONDS = 8000;

const box = document.getElementById("toast");
const [text, offerButton, undoButton] = box.children;
let timer;

/** An `offer` is one more button: its `label`, and what it does as `accept`. */
export function toast(message, { undoable = false, bad = false, offer } = {}) {
  text.textContent = message;
  box.classList.toggle("bad", bad);
  undoButton.hidden = !undoable;
  offerButton.hidden = !offer;
  offerButton.textContent = offer?.label;
  offerButton.onclick = offer?.accept;
  clearTimeout(timer);
  timer = setTimeout(fade, SHOWN_MILLISECONDS * (offer ? 3 : 1));
}

/** For a message that is to outlast a reload. */
export function toastAfterReload(message) {
  history.replaceState({ toast: message }, "");
  location.reload();
}

function fade() {
  if (box.matches(":has(:focus-visible)")) return (timer = setTimeout(fade, SHOWN_MILLISECONDS));
  text.textContent = "";
  offerButton.hidden = true;
  // Out of sight, Undo still answers to its key.
  undoButton.hidden = false;
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  toast(event.reason.message, { bad: true });
});

if (history.state?.toast) {
  toast(history.state.toast);
  history.replaceState(null, "");
}
