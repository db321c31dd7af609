// Takes files and whole folders that are dropped anywhere on the page.

export function onDrop(receive) {
  const highlight = (active) => document.body.classList.toggle("dragging", active);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    highlight(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
    receive((await Promise.all(found)).flat());
  });
}

async function filesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  // The browser hands over a folder a hundred entries at a time.
  for (let some; (some = await promised(reader, "readEntries")).length;) entries.push(...some);
  const visible = entries.filter((entry) => !entry.name.startsWith("."));
  const found = visible.map((entry) =>
    entry.isDirectory ? filesIn(entry) : promised(entry, "file"),
  );
  return (await Promise.all(found)).flat();
}

function promised(object, method) {
  return new Promise((resolve, reject) => object[method](resolve, reject));
}
