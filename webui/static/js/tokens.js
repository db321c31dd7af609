// Shows a new API token, this once.
import { on } from "./dom.js";

on("answered", "#new-token", (_, { detail: token }) => {
  const label = document.getElementById("secret");
  label.hidden = false;
  label.control.value = token.secret;
  label.control.select();
});
