// Choosing several photos of a grid. While the bar shows, a click selects instead of opening.
import { on } from "./dom.js";

const bar = document.getElementById("selection");
const boxes = () => [...document.querySelectorAll(".tile input")];
let anchor;

export function selected() {
  const checked = boxes().filter((box) => box.checked);
  return checked.map((box) => Number(box.parentElement.dataset.photo));
}

export function stopSelecting() {
  if (bar.contains(document.activeElement)) anchor?.previousElementSibling.focus();
  setAll(false);
  bar.hidden = true;
  anchor = undefined;
}

on("click", "#select", showBar);
on("click", "[data-select=all]", () => setAll(true));
on("click", "[data-select=none]", stopSelecting);

on("click", ".tile", (tile, event) => {
  const box = tile.querySelector("input");
  if (!box) return;
  if (event.target !== box) {
    if (bar.hidden) return;
    event.preventDefault();
    box.checked = !box.checked;
  }
  if (event.shiftKey && anchor) {
    const all = boxes();
    const [first, last] = [all.indexOf(anchor), all.indexOf(box)].sort((a, b) => a - b);
    for (const each of all.slice(first, last + 1)) each.checked = box.checked;
  }
  anchor = box;
  if (selected().length) showBar();
  else stopSelecting();
});

function setAll(checked) {
  for (const box of boxes()) box.checked = checked;
  showBar();
}

function showBar() {
  const count = selected().length;
  bar.hidden = false;
  bar.querySelector("output").textContent = `${count.toLocaleString("en")} selected`;
  bar.querySelector("fieldset").disabled = !count;
}
