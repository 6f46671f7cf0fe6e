// Files and folders that are dropped on, or chosen through, an element with data-upload.
(function (steadycell) {
  const withPath = (file, path) => Object.assign(file, { path });

  function start(zone, files) {
    const visible = files.filter((file) => !file.name.startsWith("."));
    if (visible.length) steadycell.upload(zone, visible);
    else steadycell.notify("There is no file in that folder.", { color: "red" });
  }

  async function filesIn(entry) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      return [withPath(file, entry.fullPath.slice(1))];
    }
    const reader = entry.createReader();
    const files = [];
    for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve))).length; ) {
      for (const child of batch) files.push(...(await filesIn(child)));
    }
    return files;
  }

  document.addEventListener("click", function ({ target }) {
    const button = target.closest("[data-choose]");
    if (!button) return;
    const zone = button.closest("[data-upload]");
    const input = Object.assign(document.createElement("input"), {
      type: "file",
      multiple: button.dataset.choose === "files",
      webkitdirectory: button.dataset.choose === "folder",
    });
    input.onchange = () =>
      start(zone, [...input.files].map((file) => withPath(file, file.webkitRelativePath || file.name)));
    input.click();
  });

  // A file that misses the zone must not replace the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, async function (event) {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const zone = event.target.closest?.("[data-upload]");
      zone?.classList.toggle("over", type === "dragover");
      if (!zone || type !== "drop") return;
      const found = [...event.dataTransfer.items].map(function (item) {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry ? filesIn(entry) : withPath(file, file.name);
      });
      start(zone, (await Promise.all(found)).flat());
    });
  }
})((window.steadycell ??= {}));
