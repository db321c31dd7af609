// One file on its way into the library, and its line in the list.
import { element, sleep } from "./dom.js";
import { address, csrfToken, renewToken, UNREACHABLE } from "./server.js";
import { quote } from "./terms.js";
import { thumbnailLink } from "./thumbnails.js";

const TAGS_SHOWN = 8;
// No answer at all, or one of a server or a proxy that is in trouble.
const PASSING = [0, 502, 503, 504];
const PAUSE_SECONDS = [1, 5, 15];

const form = document.getElementById("upload");

export class Transfer {
  /** chosen, queued, sending, waiting (for its tags), tagged or failed. */
  state = "chosen";
  line = document.getElementById("file").content.firstElementChild.cloneNode(true);

  constructor(file) {
    this.file = file;
    this.line.querySelector("strong").textContent = file.name;
    // Browsers know no type for most raw files, so the server decides about those.
    if (/^(video|audio|text)\//.test(file.type)) this.#enter("failed", "not a photo");
    else if (file.size > form.dataset.limit)
      this.#enter("failed", `larger than ${form.dataset.limit / 2 ** 20} MiB`);
    else this.#enter("chosen", `${Math.max(file.size / 1e6, 0.1).toFixed(1)} MB`);
  }

  queue(tags, group) {
    this.fields = { tags, group };
    // The same for every try: one whose answer was lost may have arrived, and been edited since.
    this.key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#enter("queued", "Waiting for its turn");
  }

  /** One that was refused takes the tags as they are now, since those may have been the cause. */
  retry(tags) {
    if (this.wasRefused) this.queue(tags, this.fields.group);
    else this.#enter("queued", "Waiting for its turn");
  }

  async send() {
    const { status, response: answer } = await this.#insist();
    if (!answer?.photos) return this.#fail(status, answer?.error?.message);
    const [photo] = answer.photos;
    if (photo.trashed) return this.#enter("tagged", "It arrived, and has been deleted since.");
    this.id = photo.id;
    this.remarks = photo.warnings.map(sentence);
    if (photo.restored) this.remarks.unshift("It was in the trash, and is restored.");
    else if (!photo.new) this.remarks.unshift("You had this one already.");
    this.line.firstElementChild.replaceChildren(thumbnailLink(photo));
    this.#enter("waiting", "Tagging…");
  }

  /** Takes the photo as the library now has it, or nothing if it has gone. */
  update(photo) {
    if (!photo || photo.state === "failed") {
      return this.#enter("failed", "It could not be tagged. The status page says why.");
    }
    const shown = photo.tags.filter((tag) => tag.confident).slice(0, TAGS_SHOWN);
    this.line.querySelector(".chips").replaceChildren(...shown.map(chip));
    if (photo.state === "tagged") this.#enter("tagged", this.remarks.join(" "));
  }

  #fail(status, message = status === 413 ? "too large for the proxy" : UNREACHABLE) {
    const cause = message.replace(`${this.file.name}: `, "");
    this.wasRefused = status === 400;
    const isHopeless = status === 413 || (this.wasRefused && cause !== message);
    this.#enter("failed", cause, !isHopeless);
  }

  #enter(state, note, canRetry = false) {
    this.canRetry = canRetry;
    this.line.querySelector("button").hidden = !canRetry;
    this.state = this.line.className = state;
    this.line.querySelector("small").textContent = note;
    this.line.querySelector("progress").hidden = state !== "sending";
  }

  async #insist() {
    for (const seconds of [...PAUSE_SECONDS, null]) {
      this.#enter("sending", "Sending…");
      let request = await this.#post();
      if (request.status === 403 && (await renewToken())) request = await this.#post();
      if (!seconds || !PASSING.includes(request.status)) return request;
      this.#enter("sending", "That did not go through. Trying again…");
      await sleep(1000 * Math.max(seconds, Number(request.getResponseHeader("Retry-After")) || 0));
    }
  }

  // Unlike fetch, XMLHttpRequest says how much has been sent.
  #post() {
    const body = new FormData();
    for (const [name, value] of Object.entries(this.fields)) body.set(name, value);
    body.set("photos", this.file, this.file.name);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "json";
    request.setRequestHeader("X-CSRF-Token", csrfToken());
    request.setRequestHeader("Idempotency-Key", this.key);
    request.upload.onprogress = ({ loaded, total }) => {
      this.line.querySelector("progress").value = loaded / total;
    };
    request.send(body);
    return new Promise((resolve) => (request.onloadend = () => resolve(request)));
  }
}

function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

function chip({ name, source }) {
  const link = element(
    "a",
    { className: "chip", href: address("search", { q: quote(name) }) },
    name,
  );
  link.dataset.source = source;
  return link;
}
