// Moves on after each answer, and says what the answers have changed.
import { counted, on } from "./dom.js";
import { untilLearned } from "./learning.js";
import { get } from "./server.js";

const questions = document.getElementById("items");
const outcome = document.getElementById("outcome");

const focus = (part) => part.querySelector("a").focus({ preventScroll: true });

if (questions) focus(questions);

on("click", ".question button", (button, event) => {
  const next = button.parentElement.nextElementSibling ?? outcome;
  focus(next);
  // The page follows the keys, but must not scroll under a pointer.
  if (!event.detail) next.scrollIntoView({ block: "nearest" });
});

document.addEventListener("changed", () =>
  untilLearned(
    () => get("review", { tag: questions.dataset.subject, limit: 1 }),
    (review) => {
      outcome.querySelector("output").textContent = describe(review);
      document.getElementById("renaming").hidden = !review.confirmed;
    },
  ),
);

function describe({ confirmed, rejected, inferred, learning }) {
  const before = outcome.dataset;
  const [yes, no] = [confirmed - before.confirmed, rejected - before.rejected];
  const answers = `You confirmed ${yes} and rejected ${no}.`;
  const found = counted(confirmed + inferred, "photo");
  if (learning) return `${answers} Still learning: ${found} so far…`;
  const gained = yes + inferred - before.inferred;
  const change = gained ? `${Math.abs(gained)} ${gained > 0 ? "more" : "fewer"} than` : "as";
  return `${answers} The tag now finds ${found}, ${change} before.`;
}
