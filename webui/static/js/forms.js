// Sends a form marked `data-method` to the API as JSON, and brings the page up to date.
// Its `method` is "dialog", so that the browser sends nothing before this script has loaded.
import { emit, on } from "./dom.js";
import { refresh } from "./live.js";
import { send } from "./server.js";
import { toast } from "./toast.js";

on("submit", "form[data-method]", async (form, event) => {
  event.preventDefault();
  const { method, confirm: question, done, reload } = form.dataset;
  if (question && !confirm(question)) return;
  const answer = await send(method, form.action, Object.fromEntries(new FormData(form)));
  if (reload !== undefined) return location.reload();
  form.reset();
  emit("answered", answer, form);
  await refresh();
  if (done) toast(done);
});
