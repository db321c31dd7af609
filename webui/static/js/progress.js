// Shows in the header how much is left to tag, and keeps pages that follow it up to date.
import { counted, emit, on, sleep } from "./dom.js";
import { refresh } from "./live.js";
import { get, Problem } from "./server.js";

const BUSY_MILLISECONDS = 3000;
const IDLE_MILLISECONDS = 10000;

const pill = document.getElementById("progress");
let last;

async function look() {
  const status = await get("status");
  const { obstacle, waiting, queue } = status;
  const activity = queue.edit ? "Finishing an edit…" : `Tagging ${counted(waiting, "photo")}…`;
  pill.textContent = obstacle ? "Tagging is held up" : activity;
  pill.hidden = !obstacle && !waiting && !queue.edit;

  const now = JSON.stringify(status);
  const changed = last !== undefined && now !== last;
  last = now;
  if (changed) emit("progressed");
  if (changed && document.querySelector("[data-follows-progress]")) await refresh();
  return !status.photos || Object.values(status.queue).some(Boolean);
}

/** A server that is away for a moment is not worth a message that nobody asked for. */
function ignoreProblem(error) {
  if (!(error instanceof Problem)) throw error;
}

async function watch() {
  while (true) {
    const busy = document.hidden || (await look().catch(ignoreProblem));
    await sleep(busy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  }
}

// A long edit should show at once, not at the next idle look.
on("answered", "form", () => look().catch(ignoreProblem));

watch();
