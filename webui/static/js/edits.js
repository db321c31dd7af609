// Changes to photos. Each is announced as an `edited` event, and again when it is undone.
import { counted, emit } from "./dom.js";
import { write } from "./server.js";
import { toast } from "./toast.js";

const MOVES = {
  trash: { path: "trash", opposite: "restore", mark: "deleted", verb: "Deleted" },
  restore: { path: "trash/restore", opposite: "trash", mark: "restored", verb: "Restored" },
};

let previous = Promise.resolve();

/** `verdict` is "add" or "remove". */
export async function correct(photos, verdict, tag) {
  const edit = await inTurn("POST", "edits", { photos, [verdict]: [tag] });
  const [verb, mark] = verdict === "add" ? ["Added", "confirmed"] : ["Rejected", "rejected"];
  const where = photos.length > 1 ? ` on ${counted(photos.length, "photo")}` : "";
  announce(`${verb} “${tag}”${where}.`, { photos, mark, tag }, () => undoEdit(edit));
}

export async function move(photos, name) {
  const { path, opposite, mark, verb } = MOVES[name];
  await inTurn("POST", path, { photos });
  const undo = () => inTurn("POST", MOVES[opposite].path, { photos });
  announce(`${verb} ${counted(photos.length, "photo")}.`, { photos, mark }, undo);
}

export function undoEdit(edit) {
  return inTurn("DELETE", `edits/${edit.id}`);
}

function announce(message, change, undo) {
  emit("edited", change);
  toast(message, async () => {
    await undo();
    emit("edited", { ...change, undone: true });
  });
}

/** Quick keys must reach the library in the order in which they were pressed. */
function inTurn(...request) {
  const answer = previous.then(() => write(...request));
  previous = answer.catch(() => {});
  return answer;
}
