// The one way to change the library: in turn, with a message, and with the page redrawn after it.
// Each change is announced as a `changed` event, and again when it is undone.
import { emit, on } from "./dom.js";
import { refresh } from "./live.js";
import { Problem } from "./server.js";
import { toast } from "./toast.js";

const undoable = [];
let previous = Promise.resolve();

/** `make` sends the change. It may return a `message`, an `undo`, and more for the event. */
export function change(make) {
  return inTurn(async () => {
    const made = await make();
    if (made.undo) undoable.push(made);
    if (made.message) toast(made.message, { undoable: Boolean(made.undo) });
    announce(made);
    return made;
  });
}

on("click", "#undo", () => inTurn(undoLast));

async function undoLast() {
  const last = undoable.at(-1);
  if (!last) return;
  try {
    await last.undo();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // What it concerned is gone. After any other failure, it stays the next to be undone.
    if (error.status === 404) undoable.pop();
    return toast(`Not undone. ${error.message}`, { bad: true, undoable: error.status !== 404 });
  }
  undoable.pop();
  toast(`Undone: ${last.message}`, { undoable: undoable.length > 0 });
  announce({ ...last, undone: true });
}

function announce(made) {
  emit("changed", made);
  refresh();
}

/** Quick keys must reach the library in the order in which they were pressed. */
function inTurn(work) {
  const done = previous.then(work);
  previous = done.catch(() => {});
  return done;
}
