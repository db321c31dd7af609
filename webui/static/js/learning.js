// Follows what a change brings about, until it has been learned or the next change is made.
import { sleep } from "./dom.js";
import { ignoreProblem } from "./server.js";

const [FIRST_MILLISECONDS, LONGEST_MILLISECONDS] = [500, 15_000];

let changes = 0;
document.addEventListener("changed", () => (changes += 1));

/** Shows each answer of `ask`, up to the first that is no longer `learning`. */
export async function untilLearned(ask, show) {
  const mine = changes;
  for (let pause = FIRST_MILLISECONDS; mine === changes; pause *= 1.25) {
    const answer = await ask().catch(ignoreProblem);
    if (answer && mine === changes) show(answer);
    if (answer && !answer.learning) return;
    await sleep(Math.min(pause, LONGEST_MILLISECONDS));
  }
}
