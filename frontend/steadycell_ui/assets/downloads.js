// Buttons with data-download: the server answers 202 until a worker has made the file.
(function (steadycell) {
  const preparing = new Set();

  async function whenReady(url) {
    for (let asked = 0; ; asked++) {
      const response = await steadycell.request(url);
      if (response.status !== 202) return response.body.cancel();
      if (asked === 0) steadycell.notify("Preparing your download…", { id: url, loading: true });
      await steadycell.pause(Math.min(200 * (asked + 1), 2000));
    }
  }

  document.addEventListener("click", async function ({ target }) {
    const url = target.closest("[data-download]")?.dataset.download;
    if (url) await steadycell.download(url);
  });

  steadycell.download = async function (url) {
    if (preparing.has(url)) return;
    preparing.add(url);
    try {
      await whenReady(url);
      Object.assign(document.createElement("a"), { href: url, download: "" }).click();
    } catch (error) {
      steadycell.complain(error);
    }
    preparing.delete(url);
    steadycell.set("notifications", { hideNotifications: [url] });
  };
})((window.steadycell ??= {}));
