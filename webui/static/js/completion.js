// Turns an input marked `data-complete` into a combobox of tags, with their counts.
import { element, on } from "./dom.js";
import { get } from "./server.js";
import { KINDS } from "./terms.js";

const list = element("ul", { id: "completions", role: "listbox", ariaLabel: "Tags", hidden: true });
let input;

// An input may have the focus before this script runs.
if (document.activeElement.matches("[data-complete]")) attach(document.activeElement);
on("focusin", "[data-complete]", attach);
on("focusout", "[data-complete]", () => show([]));
on("submit", "form:has([role=combobox])", () => show([]));

on("input", "[data-complete]", async () => {
  const typed = input.value;
  const kind = KINDS[input.dataset.complete];
  let options = [];
  select(null);
  for (const [before, prefix] of kind.splits(typed)) {
    if (options.length || !prefix.trim() || input.value !== typed) continue;
    // The server ends a query itself, so that it can count what that finds.
    const { tags } = await get("completions", { prefix, limit: 8, ...(!kind.write && { before }) });
    options = tags.map((tag) => option(tag, tag.query ?? before + kind.write(tag.name)));
  }
  if (input.value === typed && input === document.activeElement) show(options);
});

on("keydown", "[data-complete]", (_, event) => {
  if (list.hidden || event.isComposing) return;
  const selected = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") select(selected?.nextSibling ?? list.firstChild);
  else if (event.key === "ArrowUp") select(selected?.previousSibling ?? list.lastChild);
  else if (event.key === "Escape") show([]);
  else if (event.key === "Enter" && selected) choose(selected);
  else return;
  event.preventDefault();
});

// Keeps the focus in the input, or the list would close before the click.
on("mousedown", "[role=option]", (_, event) => event.preventDefault());
on("click", "[role=option]", choose);

function attach(focused) {
  input = Object.assign(focused, { role: "combobox", ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  show([]);
}

function option({ name, count }, completed) {
  const total = element("small", {}, count.toLocaleString("en"));
  const made = element("li", { role: "option" }, element("bdi", {}, name), " ", total);
  made.dataset.completed = completed;
  return made;
}

function show(options) {
  options.forEach((each, index) => (each.id = `completion-${index}`));
  list.replaceChildren(...options);
  list.hidden = !options.length;
  input.ariaExpanded = !list.hidden;
  select(null);
}

function select(chosen) {
  for (const each of list.children) each.ariaSelected = each === chosen;
  if (chosen) input.setAttribute("aria-activedescendant", chosen.id);
  else input.removeAttribute("aria-activedescendant");
}

function choose(chosen) {
  input.value = chosen.dataset.completed;
  show([]);
  if (input.dataset.complete === "query") input.form.requestSubmit();
}
