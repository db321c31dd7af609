// Changes to photos, however many: tagging, deleting, restoring and sharing.
import { change } from "./changes.js";
import { counted } from "./dom.js";
import { write } from "./server.js";

// As many as the server takes in one request.
export const PART = 1000;
const MOVES = {
  trash: { path: "trash", opposite: "restore", mark: "deleted", verb: "Deleted" },
  restore: { path: "trash/restore", opposite: "trash", mark: "restored", verb: "Restored" },
};

/** `verdict` is "add" or "remove". `prepare` is awaited in the change's turn, before it is sent. */
export function correct(photos, verdict, tags, prepare) {
  const [verb, mark] = verdict === "add" ? ["Added", "confirmed"] : ["Rejected", "rejected"];
  const names = new Intl.ListFormat("en").format(tags.map((tag) => `“${tag}”`));
  const describe = (count) =>
    `${verb} ${names}${photos.length > 1 ? ` on ${counted(count, "photo")}` : ""}.`;
  return change(async () => {
    await prepare?.();
    const made = await inParts(photos, describe, async (part) => {
      const edit = await write("POST", "edits", { photos: part, [verdict]: tags });
      return () => undoEdit(edit);
    });
    return { ...made, mark, tags };
  });
}

export function move(photos, name) {
  const { path, opposite, mark, verb } = MOVES[name];
  const describe = (count) => `${verb} ${counted(count, "photo")}.`;
  return change(async () => {
    const made = await inParts(photos, describe, async (part) => {
      await write("POST", path, { photos: part });
      return () => write("POST", MOVES[opposite].path, { photos: part });
    });
    return { ...made, mark };
  });
}

export function share(photos, shared) {
  const describe = (count) => `${shared ? "Shared" : "Withheld"} ${counted(count, "photo")}.`;
  const send = (part) => write("PATCH", "photos", { photos: part, shared });
  return change(async () => ({ ...(await inParts(photos, describe, send)), shared }));
}

export async function undoEdit({ id }) {
  try {
    await write("DELETE", `edits/${id}`);
  } catch (error) {
    // An earlier try may have arrived, although its answer did not.
    if (error.status !== 404 || !(await write("GET", `edits/${id}`)).undone) throw error;
  }
}

/** `send` may return what undoes its part. If a later part fails, the earlier ones are reported. */
async function inParts(photos, describe, send) {
  const undos = [];
  let [done, remark] = [0, ""];
  try {
    for (; done < photos.length; done += PART) undos.push(await send(photos.slice(done, done + PART)));
  } catch (error) {
    if (!done) throw error;
    remark = ` The other ${counted(photos.length - done, "photo")} failed: ${error.message}`;
  }
  const undo = async () => {
    for (; undos.length; undos.pop()) await undos.at(-1)();
  };
  const reached = photos.slice(0, done);
  return { photos: reached, message: describe(reached.length) + remark, undo: undos[0] && undo };
}
