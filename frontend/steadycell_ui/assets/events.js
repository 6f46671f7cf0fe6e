// Follows the job on the page through one event stream, open only while the page is in view
// and the job unfinished. Only the newest event is passed on, once the last has been drawn.
(function (steadycell) {
  const TICK_MILLISECONDS = 250;
  // Later updates change little, and drawing them may take a core from the workers.
  const FIRST_REST_TICKS = 4;
  const LONGEST_REST_TICKS = 20;
  const isActive = (job) => ["queued", "running"].includes(job.status);
  let shownPage = null;
  let followed = null;
  let stream = null;
  let newest = null;
  let rest = 0;
  let updates = 0;

  function close() {
    stream?.close();
    stream = null;
  }

  function open() {
    stream = new EventSource(steadycell.apiUrl(`/jobs/${followed.id}/events`));
    stream.onmessage = function ({ data }) {
      newest = followed = JSON.parse(data);
      if (isActive(followed)) return;
      close();
      rest = 0;
    };
    // The browser gives up for good when a proxy answers for a server that is restarting.
    stream.onerror = function () {
      if (stream.readyState !== EventSource.CLOSED) return;
      close();
      rest = LONGEST_REST_TICKS;
    };
  }

  function tick() {
    const page = document.getElementById("job-page");
    if (page !== shownPage) steadycell.follow(page && { id: page.dataset.job, status: page.dataset.status });
    shownPage = page;
    if (!followed || document.hidden) return close();
    if (page.querySelector(".streamed[data-dash-is-loading]") || rest-- > 0) return;
    if (!stream && isActive(followed)) open();
    if (newest) {
      steadycell.set("job-event", { data: newest.revision });
      if (newest.result_id) updates += 1;
      [newest, rest] = [null, Math.min(FIRST_REST_TICKS + 2 * updates, LONGEST_REST_TICKS)];
    }
  }

  steadycell.follow = function (job) {
    close();
    [followed, newest, rest, updates] = [job, null, 0, 0];
  };

  setInterval(tick, TICK_MILLISECONDS);
  document.addEventListener("visibilitychange", tick);
})((window.steadycell ??= {}));
