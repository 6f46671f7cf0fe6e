// The address bar: which page is shown, and the view within it.
(function (steadycell) {
  let visits = 0;
  let shownAddress = null;
  const address = () => location.pathname + location.search;

  steadycell.route = function () {
    shownAddress = address();
    return {
      path: location.pathname,
      query: Object.fromEntries(new URLSearchParams(location.search)),
      visit: ++visits,
    };
  };

  steadycell.reload = () => steadycell.set("route", { data: steadycell.route() });

  steadycell.go = function (url) {
    if (url !== address()) {
      history.pushState(null, "", url);
      scrollTo(0, 0);
    }
    steadycell.reload();
  };

  steadycell.arrive = function (title) {
    document.title = `${title} · steadycell`;
    // The link that was followed is gone, so the keyboard starts again from the content.
    if (visits > 1 && document.activeElement === document.body) {
      document.getElementById("page").focus({ preventScroll: true });
    }
  };

  // Keep the view in the address, without drawing the page again.
  steadycell.remember = function (view) {
    const url = new URL(location);
    for (const [name, value] of Object.entries(view)) {
      if (value === null || value === undefined || value === "") url.searchParams.delete(name);
      else url.searchParams.set(name, value);
    }
    history.replaceState(null, "", url);
    shownAddress = address();
  };

  // Dash's links announce themselves with this event.
  addEventListener("_dashprivate_pushstate", steadycell.reload);
  addEventListener("popstate", () => address() !== shownAddress && steadycell.reload());
})((window.steadycell ??= {}));
