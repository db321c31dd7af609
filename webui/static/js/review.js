// Moves on after each answer, and says what the answers have changed.
import { counted, on, sleep } from "./dom.js";
import { get } from "./server.js";

const POLL_MILLISECONDS = 1000;

const questions = document.getElementById("items");
const outcome = document.getElementById("outcome");
let round = 0;

const focus = (part) => part.querySelector("a").focus({ preventScroll: true });

if (questions) focus(questions);

on("click", ".question button", (button, event) => {
  const next = button.parentElement.nextElementSibling ?? outcome;
  focus(next);
  // The page follows the keys, but must not scroll under a pointer.
  if (!event.detail) next.scrollIntoView({ block: "nearest" });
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
  const [yes, no] = [confirmed - before.confirmed, rejected - before.rejected];
  const answers = `You confirmed ${yes} and rejected ${no}.`;
  if (learning) return `${answers} Learning…`;
  const gained = yes + inferred - before.inferred;
  const change = gained ? `${Math.abs(gained)} ${gained > 0 ? "more" : "fewer"} than` : "as";
  return `${answers} The tag now finds ${counted(confirmed + inferred, "photo")}, ${change} before.`;
}
