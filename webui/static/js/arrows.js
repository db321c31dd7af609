// Arrow keys move the focus among a grid's photos, and among a photo's tags.
import { on } from "./dom.js";

const DIRECTIONS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

on("keydown", "body", (_, event) => {
  const direction = DIRECTIONS[event.key];
  const modified = event.altKey || event.metaKey || event.ctrlKey;
  if (!direction || modified || event.target.matches("input:not([type=checkbox])")) return;
  const vertical = event.key === "ArrowUp" || event.key === "ArrowDown";
  const inViewer = document.querySelector(".viewer");
  if (inViewer && !vertical) return;

  const selector = inViewer ? ".ranked li" : "#items [data-photo]";
  const items = [...document.querySelectorAll(selector)].filter((item) => item.checkVisibility());
  const current = event.target.closest(selector);
  // Until a photo has the focus, up and down scroll the page as usual.
  if (!current && !inViewer && vertical) return;
  const next = current ? neighbour(items, current, direction, vertical) : items.find(isInView);
  if (!next) return;
  event.preventDefault();
  next.querySelector("a").focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
});

function isInView(item) {
  return item.getBoundingClientRect().top > 0;
}

function neighbour(items, current, direction, vertical) {
  const index = items.indexOf(current);
  if (!vertical) return items[index + direction];
  const from = current.getBoundingClientRect();
  const ahead = direction > 0 ? items.slice(index) : items.slice(0, index).reverse();
  const otherRows = ahead.filter(
    (item) => Math.abs(item.getBoundingClientRect().top - from.top) > 1,
  );
  const middle = from.left + from.width / 2;
  const spansMiddle = (item) => {
    const { left, right } = item.getBoundingClientRect();
    return left - 4 <= middle && middle <= right + 4;
  };
  return otherRows.find(spansMiddle) ?? otherRows[0];
}
