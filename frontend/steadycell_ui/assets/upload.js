// An upload from first byte to data set, with a progress card that outlives the page beneath it.
(function (steadycell) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const megabytes = (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 });
  const tray = make("section", { className: "uploads", ariaLabel: "Uploads" });

  function showCard(name, total, cancel) {
    const bar = make("progress", { max: total, value: 0, ariaLabel: `Upload of ${name}` });
    const status = make("span", { textContent: "Starting" });
    const card = make("div", { className: "card upload" });
    const button = make("button", { textContent: "Cancel", onclick: cancel });
    card.append(make("strong", { textContent: name }), button, bar, status);
    tray.append(card);
    document.body.append(tray);
    function report(sent, stalled) {
      bar.value = sent;
      status.textContent = stalled
        ? "The connection is lost. The upload carries on when it is back."
        : `${megabytes(sent)} of ${megabytes(total)} MB`;
    }
    return { card, button, report };
  }

  async function makeDataset(zone, uploads) {
    const body = new URLSearchParams([["kind", zone.dataset.upload], ...uploads.map((id) => ["upload", id])]);
    const response = await steadycell.request(steadycell.apiUrl("/datasets"), { method: "POST", body });
    const dataset = await response.json();
    if (zone.isConnected) steadycell.set(JSON.parse(zone.dataset.store), { data: dataset.id });
    else steadycell.notify(`${dataset.name} is uploaded. It is among your data sets.`);
  }

  steadycell.upload = async function (zone, files) {
    const name = files[0].path.split("/")[0] + (files.length > 1 ? ` (${files.length} files)` : "");
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const control = new AbortController();
    const { card, button, report } = showCard(name, total, () => control.abort());
    try {
      const uploads = [];
      let sent = 0;
      for (const file of files) {
        const progress = (bytes, stalled) => report(sent + bytes, stalled);
        uploads.push(await steadycell.sendFile(file, control.signal, progress));
        report((sent += file.size));
      }
      control.signal.throwIfAborted();
      button.remove();
      if (zone.dataset.store) await makeDataset(zone, uploads);
      else await steadycell.act("annotate-from-table", zone.dataset.dataset, { upload: uploads[0] });
      files.forEach(steadycell.forgetFile);
    } catch (error) {
      const cut = !control.signal.aborted && error instanceof TypeError;
      if (!cut) files.forEach(steadycell.discardFile);
      const cause = cut ? "The connection was lost. Choose it again to carry on." : error.message;
      if (!control.signal.aborted) steadycell.notify(`${name}: ${cause}`, { color: "red" });
    }
    card.remove();
  };

  addEventListener("beforeunload", (event) => tray.childElementCount && event.preventDefault());
})((window.steadycell ??= {}));
