// What a click or a lasso in a figure selects. Points carry their name or row in customdata.
(function (steadycell) {
  // Figures escape users' text for Plotly; a selection needs it as it was.
  function unescaped(name) {
    return new DOMParser().parseFromString(name, "text/html").documentElement.textContent;
  }

  const triggering = () => dash_clientside.callback_context.triggered[0]?.value;

  steadycell.clickedName = function () {
    const point = triggering()?.points[0];
    if (point?.customdata === undefined) return dash_clientside.no_update;
    return unescaped(String([point.customdata].flat()[0]));
  };

  steadycell.lassoedNames = function () {
    const points = triggering()?.points.filter((point) => Array.isArray(point.customdata));
    return points?.length ? [...new Set(points.map((point) => unescaped(point.customdata[0])))] : dash_clientside.no_update;
  };

  document.addEventListener("click", function ({ target }) {
    const { pick, name } = target.closest("[data-pick]")?.dataset ?? {};
    if (pick) steadycell.set(`picked-${pick}`, { data: name || null });
  });

  // Rows are read from the plot itself, where they are typed arrays.
  steadycell.lassoedRows = function (selection) {
    const traces = document.querySelector("#umap .js-plotly-plot")?._fullData;
    const rows = selection?.points.map((point) => traces[point.curveNumber].customdata[point.pointIndex]);
    return [...new Set(rows ?? [])];
  };
})((window.steadycell ??= {}));
