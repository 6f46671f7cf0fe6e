// Saving a figure as it stands on the page, with the user's zoom.
(function () {
  async function save(plot, format, filename) {
    const options = { format, filename, width: plot.clientWidth, height: plot.clientHeight };
    if (format === "png") return Plotly.downloadImage(plot, { ...options, scale: 3 });
    // WebGL traces export as pixels; the same points as SVG traces export as vectors.
    const data = plot.data.map((trace) =>
      trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace,
    );
    return Plotly.downloadImage({ data, layout: plot.layout }, options);
  }

  document.addEventListener("click", function (event) {
    const button = event.target.closest("[data-save-figure]");
    const plot = button?.closest("figure").querySelector(".js-plotly-plot");
    if (plot?.data) save(plot, button.dataset.saveFigure, button.dataset.fileName);
  });
})();
