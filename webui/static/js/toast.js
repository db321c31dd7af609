// Says what happened, and offers to undo it, step by step.
import { Problem } from "./server.js";

const SHOWN_MILLISECONDS = 8000;

const box = document.getElementById("toast");
const [text, undoButton] = box.children;
const undoable = [];
let timer;

export function toast(message, undo) {
  if (undo) undoable.push(undo);
  show(message, { withUndo: Boolean(undo) });
}

function show(message, { withUndo = false, bad = false } = {}) {
  text.textContent = message;
  undoButton.hidden = !withUndo;
  box.classList.toggle("bad", bad);
  clearTimeout(timer);
  if (message) timer = setTimeout(() => show(""), SHOWN_MILLISECONDS);
}

undoButton.addEventListener("click", async () => {
  await undoable.pop()?.();
  show("Undone.", { withUndo: undoable.length > 0 });
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  show(event.reason.message, { bad: true });
});
