// Says what happened, and offers to undo it, step by step.
import { Problem } from "./server.js";

const SHOWN_MILLISECONDS = 8000;

const box = document.getElementById("toast");
const [text, undoButton] = box.children;
const undoable = [];
let timer;

export function toast(message, undo) {
  if (undo) undoable.push({ message, undo });
  show(message, { withUndo: Boolean(undo) });
}

function show(message, { withUndo = true, bad = false } = {}) {
  text.textContent = message;
  undoButton.hidden = !(withUndo && undoable.length);
  box.classList.toggle("bad", bad);
  clearTimeout(timer);
  if (message) timer = setTimeout(() => show(""), SHOWN_MILLISECONDS);
}

undoButton.addEventListener("click", async () => {
  const last = undoable.pop();
  if (!last) return;
  await last.undo();
  show(`Undone: ${last.message}`);
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  show(event.reason.message, { withUndo: false, bad: true });
});
