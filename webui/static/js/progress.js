// Shows in the header how much is left to do, and keeps up the pages that follow it.
import { counted, emit } from "./dom.js";
import { catchUp, followProgress } from "./live.js";
import { get, ignoreProblem } from "./server.js";

const PAUSES = { afterChange: 700, busy: 3000, idle: 10_000 };
const QUICK_LOOKS = 10;
const FOLLOWER = "[data-follows-progress]";
// The queue may have moved before the first look. A page that was drawn whole can let that pass.
const EAGER_FOLLOWER = `${FOLLOWER}:not([data-follows-progress=later])`;

const pill = document.getElementById("progress");
let last, latest, timer, wasCutOff;
let quickLooks = 0;

async function look() {
  const mine = (latest = document.hidden ? undefined : get("status").catch(ignoreProblem));
  const status = await mine;
  if (latest !== mine) return;
  if (status) show(status);
  wasCutOff = !status;
  const busy = !status?.photos || status.waiting || Object.values(status.queue).some(Boolean);
  const pause = !busy ? PAUSES.idle : quickLooks-- > 0 ? PAUSES.afterChange : PAUSES.busy;
  clearTimeout(timer);
  timer = setTimeout(look, pause);
}

function show(status) {
  const [text, short] = describe(status);
  Object.assign(pill, { hidden: !text, title: text }).dataset.short = short;
  pill.lastElementChild.textContent = text;

  const now = JSON.stringify(status);
  if (now !== last) followProgress(last === undefined ? EAGER_FOLLOWER : FOLLOWER);
  last = now;
  if (!Object.values(status.queue).some(Boolean)) emit("settled");
  if (wasCutOff) reloadBrokenImages();
  catchUp();
}

/** In words, and as briefly as a phone needs it. */
function describe({ obstacle, waiting, queue: { edit, encode } }) {
  if (obstacle) return ["Tagging is held up", "!"];
  if (edit) return ["Finishing an edit…", "…"];
  // Photos get their tags batch by batch, long after the first has been looked at.
  const [verb, count] = encode ? ["Looking at", encode] : ["Tagging", waiting];
  if (!count) return ["", ""];
  return [`${verb} ${counted(count, "photo")}…`, count.toLocaleString("en", { notation: "compact" })];
}

function reloadBrokenImages() {
  for (const image of document.images) if (image.complete && !image.naturalWidth) image.src += "";
}

document.addEventListener("changed", () => {
  // Its work may be over before the next look, which would then see nothing new.
  [last, quickLooks] = [null, QUICK_LOOKS];
  look();
});
document.addEventListener("visibilitychange", look);
addEventListener("online", () => {
  wasCutOff = true;
  look();
});

look();
