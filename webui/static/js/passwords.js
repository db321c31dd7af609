// Shows a new password as it is typed, since a slip would lock its owner out.
import { on } from "./dom.js";

on("click", "[data-reveals]", (button) => reveal(button, button.textContent === "Show"));

for (const type of ["submit", "reset"]) {
  on(type, "form:has([data-reveals])", (form) => reveal(form.querySelector("[data-reveals]"), false));
}

function reveal(button, shown) {
  button.parentElement.querySelector("input").type = shown ? "text" : "password";
  button.textContent = shown ? "Hide" : "Show";
}
