// Says which other photos of a batch gained a tag that was added, and offers to take it off them.
import { counted } from "./dom.js";
import { correct, PART } from "./edits.js";
import { untilLearned } from "./learning.js";
import { ignoreProblem, write } from "./server.js";
import { toast } from "./toast.js";

export async function addAndFollow(photos, tags) {
  const ask = () => write("POST", "spread", { photos, tags });
  let before;
  const { message } = await correct(photos, "add", tags, async () => {
    if (photos.length <= PART) before = await ask().catch(ignoreProblem);
  });
  if (!before) return;

  let told = 0;
  untilLearned(ask, (now) => {
    const gains = now.tags.map(({ name, photos: ids }, index) => {
      const earlier = new Set(before.tags[index].photos);
      return { name, ids: ids.filter((id) => !earlier.has(id)) };
    });
    const count = new Set(gains.flatMap(({ ids }) => ids)).size;
    if (count === told) return;
    told = count;
    const label = photos.length > 1 ? `Keep to these ${photos.length}` : "Keep to this one";
    const offer = count ? { label, accept: () => takeOff(gains) } : undefined;
    const followed = `${counted(count, "other photo")} of the same batch followed.`;
    toast(`${message} ${followed}`, { undoable: true, offer });
  });
}

async function takeOff(gains) {
  for (const { name, ids } of gains) if (ids.length) await correct(ids, "remove", [name]);
}
