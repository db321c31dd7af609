// The upload page: choose files, send a few at a time, and show their tags as they come.
import { counted, on, sleep } from "./dom.js";
import { onDrop } from "./dropping.js";
import { get, ignoreProblem } from "./server.js";
import { KINDS } from "./terms.js";
import { Transfer } from "./transfer.js";

const SENT_AT_ONCE = 3;
const POLLED_AT_ONCE = 100;
const POLL_MILLISECONDS = 700;

const { tags, send, clear } = document.getElementById("upload").elements;
let transfers = [];
const inState = (...states) => transfers.filter((each) => states.includes(each.state));

onDrop(choose);

on("change", "[type=file]", (input) => {
  const isHidden = (file) => /(^|\/)\./.test(file.webkitRelativePath);
  choose([...input.files].filter((file) => !isHidden(file)));
  input.value = "";
});

on("click", "[data-suggestion]", (button) => {
  const typed = tags.value.replace(/([^,\s])[,\s]*$/, "$1, ");
  tags.value = typed + KINDS.list.write(button.dataset.suggestion);
  button.remove();
  tags.focus();
});

on("click", "#clear", () => {
  for (const each of inState("chosen")) each.line.remove();
  transfers = transfers.filter((each) => each.state !== "chosen");
  summarize();
});

on("submit", "#upload", (_, event) => {
  event.preventDefault();
  const group = crypto.getRandomValues(new Uint32Array(2)).join("-");
  for (const each of inState("chosen")) each.queue(tags.value, group);
  sendMore();
});

on("click", "[data-retry]", (button) => {
  const line = button.closest("li");
  for (const each of transfers) if (each.canRetry && (!line || each.line === line)) each.retry(tags.value);
  sendMore();
});

addEventListener("beforeunload", (event) => {
  if (inState("queued", "sending").length) event.preventDefault();
});

function choose(files) {
  const added = files.map((file) => new Transfer(file));
  transfers = transfers.concat(added);
  const lines = document.createDocumentFragment();
  for (const each of added) lines.append(each.line);
  document.getElementById("files").prepend(lines);
  summarize();
}

function sendMore() {
  const free = SENT_AT_ONCE - inState("sending").length;
  for (const each of inState("queued").slice(0, free)) each.send().then(sendMore);
  summarize();
}

function summarize() {
  const chosen = inState("chosen").length;
  send.textContent = chosen ? `Upload ${counted(chosen, "photo")}` : "Upload";
  send.disabled = clear.hidden = !chosen;
  const counts = {
    chosen: inState("chosen"),
    "to send": inState("queued", "sending"),
    "being tagged": inState("waiting"),
    done: inState("tagged"),
    failed: inState("failed"),
  };
  const parts = Object.entries(counts).filter(([, some]) => some.length);
  const tally = parts.map(([label, some]) => `${some.length} ${label}`);
  document.getElementById("tally").textContent = tally.join(" · ");
  document.getElementById("retry").hidden = transfers.filter((each) => each.canRetry).length < 2;
  document.getElementById("patience").hidden = !inState("waiting").length;
}

async function fetchTags() {
  const waiting = inState("waiting").slice(0, POLLED_AT_ONCE);
  if (!waiting.length) return;
  const { photos } = await get(
    "photos",
    waiting.map((each) => ["id", each.id]),
  );
  for (const each of waiting) each.update(photos.find((photo) => photo.id === each.id));
  summarize();
}

async function keepFetchingTags() {
  await sleep(POLL_MILLISECONDS);
  await fetchTags().catch(ignoreProblem).finally(keepFetchingTags);
}

keepFetchingTags();
