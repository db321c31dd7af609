// Asks before it downloads, or the browser would save the server's refusal as a file.
import { element, on } from "./dom.js";
import { once } from "./presses.js";
import { requireFile } from "./server.js";

on("click", "a[download]", (link, event) => {
  event.preventDefault();
  once(link, async () => {
    await requireFile(link.href);
    element("a", { href: link.href, download: "" }).click();
  });
});
