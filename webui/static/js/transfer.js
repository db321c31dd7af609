// One file on its way into the library, and its line in the list.
import { element } from "./dom.js";
import { address, csrfToken, UNREACHABLE } from "./server.js";
import { quote } from "./terms.js";
import { thumbnailLink } from "./thumbnails.js";

const TAGS_SHOWN = 8;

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
    this.#enter("queued", "Waiting for its turn");
  }

  async send() {
    this.#enter("sending", "Sending…");
    const { status, response: answer } = await this.#post();
    if (!answer?.photos) {
      const cause = answer?.error?.message.replace(`${this.file.name}: `, "");
      return this.#enter(
        "failed",
        cause ?? (status === 413 ? "too large for the proxy" : UNREACHABLE),
      );
    }
    const [photo] = answer.photos;
    this.id = photo.id;
    this.remarks = [...(photo.new ? [] : ["You had this one already."]), ...photo.warnings];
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

  #enter(state, note) {
    this.state = this.line.className = state;
    this.line.querySelector("small").textContent = note;
    this.line.querySelector("progress").hidden = state !== "sending";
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
    request.upload.onprogress = ({ loaded, total }) => {
      this.line.querySelector("progress").value = loaded / total;
    };
    request.send(body);
    return new Promise((resolve) => (request.onloadend = () => resolve(request)));
  }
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
