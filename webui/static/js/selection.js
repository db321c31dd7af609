// Choosing several photos of a grid. While the bar shows, a click selects instead of opening.
import { on } from "./dom.js";
import { once } from "./presses.js";
import { send } from "./server.js";

const bar = document.getElementById("selection");
const boxes = () => [...document.querySelectorAll(".tile input")];
const idOf = (box) => Number(box.parentElement.dataset.photo);
// Not the boxes themselves, since "All" takes photos that have not been loaded.
let chosen = new Set();
let anchor;

export function selected() {
  return [...chosen];
}

export function stopSelecting() {
  if (bar.contains(document.activeElement)) anchor?.previousElementSibling.focus();
  chosen.clear();
  show();
  bar.hidden = true;
  anchor = undefined;
}

on("click", "#select", show);
on("click", "[data-select=none]", stopSelecting);
on("click", "[data-select-all]", (button) =>
  once(button, async () => {
    const { ids } = await send("GET", button.dataset.selectAll);
    if (bar.hidden) return;
    chosen = new Set(ids);
    show();
  }),
);
document.addEventListener("redrawn", () => chosen.size && show());

on("click", ".tile", (tile, event) => {
  const box = tile.querySelector("input");
  if (!box) return;
  if (event.target !== box) {
    if (bar.hidden) return;
    event.preventDefault();
  }
  const all = boxes();
  const ends = [all.indexOf(box), all.indexOf(event.shiftKey && anchor?.isConnected ? anchor : box)];
  const wanted = !chosen.has(idOf(box));
  for (const each of all.slice(Math.min(...ends), Math.max(...ends) + 1)) {
    if (wanted) chosen.add(idOf(each));
    else chosen.delete(idOf(each));
  }
  anchor = box;
  if (chosen.size) show();
  else stopSelecting();
});

function show() {
  for (const box of boxes()) box.checked = chosen.has(idOf(box));
  bar.hidden = false;
  bar.querySelector("output").textContent = `${chosen.size.toLocaleString("en")} selected`;
  bar.querySelector("fieldset").disabled = !chosen.size;
}
