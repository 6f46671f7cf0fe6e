// The client side of the tus protocol: a file goes in chunks, and carries on after a break.
(function (steadycell) {
  const CHUNK_BYTES = 8 * 2 ** 20;
  const PATIENCE_MILLISECONDS = 10 * 60 * 1000;
  const TUS = { "Tus-Resumable": "1.0.0" };
  const PASSING = [undefined, 408, 409, 423, 502, 503, 504];

  // The browser remembers unfinished uploads, so choosing the file again resumes it.
  const memory = (file) => `upload ${steadycell.apiUrl("")} ${file.path} ${file.size} ${file.lastModified}`;
  const address = (id) => steadycell.apiUrl(`/uploads/${id}`);

  async function offsetOf(id, signal) {
    const response = await steadycell.request(address(id), { method: "HEAD", headers: TUS, signal });
    return Number(response.headers.get("Upload-Offset"));
  }

  async function begin(file, signal) {
    const earlier = localStorage.getItem(memory(file));
    const offset = earlier && (await offsetOf(earlier, signal).catch(() => null));
    if (offset !== null) return { id: earlier, offset };
    const name = btoa(String.fromCharCode(...new TextEncoder().encode(file.path)));
    const headers = { ...TUS, "Upload-Length": file.size, "Upload-Metadata": `filename ${name}` };
    const response = await steadycell.request(steadycell.apiUrl("/uploads"), { method: "POST", headers });
    const { id } = await response.json();
    localStorage.setItem(memory(file), id);
    return { id, offset: 0 };
  }

  async function sendChunk(id, file, offset, signal) {
    const headers = { ...TUS, "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
    const body = file.slice(offset, offset + CHUNK_BYTES);
    const response = await steadycell.request(address(id), { method: "PATCH", headers, body, signal });
    return Number(response.headers.get("Upload-Offset"));
  }

  // `report(bytes, stalled)` follows each chunk and each failure. Returns the upload's id.
  steadycell.sendFile = async function (file, signal, report) {
    let { id, offset } = await begin(file, signal);
    let lastProgress = Date.now();
    let stalled = false;
    while (offset < file.size) {
      report(offset, stalled);
      try {
        if (stalled) offset = await offsetOf(id, signal);
        if (offset < file.size) offset = await sendChunk(id, file, offset, signal);
        [stalled, lastProgress] = [false, Date.now()];
      } catch (error) {
        const hopeless = !PASSING.includes(error.status) || Date.now() - lastProgress > PATIENCE_MILLISECONDS;
        if (signal.aborted || hopeless) throw error;
        stalled = true;
        await steadycell.pause(1500);
      }
    }
    return id;
  };

  steadycell.forgetFile = (file) => localStorage.removeItem(memory(file));

  steadycell.discardFile = function (file) {
    const id = localStorage.getItem(memory(file));
    steadycell.forgetFile(file);
    // What cannot be deleted now, the server clears later as abandoned.
    if (id) fetch(address(id), { method: "DELETE", headers: TUS }).catch(() => {});
  };
})((window.steadycell ??= {}));
