// Moves on after each answer, and says what the answers have changed.
import { counted, on, sleep } from "./dom.js";
import { get } from "./server.js";

const POLL_MILLISECONDS = 1000;

const questions = document.getElementById("items");
const outcome = document.getElementById("outcome");
let round = 0;

if (!location.search.includes("photo=")) questions?.querySelector("a").focus({ preventScroll: true });

on("click", ".question button", (button, event) => {
  const next = button.parentElement.nextElementSibling ?? outcome;
  // The page must not scroll under a pointer, but should follow the keys.
  next.querySelector("a").focus({ preventScroll: event.detail > 0 });
});

document.addEventListener("edited", async () => {
  const mine = ++round;
  let review;
  do {
    if (review) await sleep(POLL_MILLISECONDS);
    if (mine !== round) return;
    review = await get("review", { tag: questions.dataset.subject, limit: 1 });
    if (mine === round) outcome.querySelector("output").textContent = describe(review);
  } while (review.learning);
});

function describe({ confirmed, rejected, inferred, learning }) {
  const before = outcome.dataset;
  const answers = `You confirmed ${confirmed - before.confirmed} and rejected ${rejected - before.rejected}.`;
  if (learning) return `${answers} Learning…`;
  const [then, now] = [Number(before.confirmed) + Number(before.inferred), confirmed + inferred];
  const change = now === then ? "as before" : `${Math.abs(now - then)} ${now > then ? "more" : "fewer"} than before`;
  return `${answers} The tag now finds ${counted(now, "photo")}, ${change}.`;
}
