// The account page. It shows a new API token this once, and no longer than it works.
import { change } from "./changes.js";
import { on } from "./dom.js";
import { renewToken } from "./server.js";

const label = document.getElementById("secret");

on("answered", "#new-token", (_, { detail: token }) => {
  Object.assign(label, { hidden: false }).dataset.token = token.id;
  label.control.value = token.secret;
  label.control.select();
});

on("answered", "#tokens form", (form) => {
  if (form.dataset.token !== label.dataset.token) return;
  label.hidden = true;
  label.control.value = "";
});

// A new password begins a new session.
on("answered", "#password", () => change(() => renewToken().then(() => ({}))));
