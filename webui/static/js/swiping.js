// A sideways swipe over an element, unless the page is zoomed in.
import { on } from "./dom.js";

const SWIPE_PIXELS = 50;

/** `handle` gets 1 for a swipe to the left, and -1 for one to the right. */
export function onSwipe(selector, handle) {
  on("touchstart", selector, (surface, { touches }) => {
    if (touches.length > 1 || visualViewport.scale > 1) return;
    const start = touches[0];
    const finish = ({ touches: left, changedTouches: [end] }) => {
      const [across, down] = [start.clientX - end.clientX, start.clientY - end.clientY];
      const isSwipe = !left.length && Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down));
      if (isSwipe) handle(Math.sign(across));
    };
    surface.addEventListener("touchend", finish, { once: true });
  });
}
