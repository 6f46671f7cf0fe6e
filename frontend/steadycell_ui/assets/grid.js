// How the tables show their cells. AG Grid looks these up by name.
window.dashAgGridFunctions = {
  showValue(value) {
    if (value === null || value === undefined) return "";
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value !== "number") return value;
    if (Number.isInteger(value) || Math.abs(value) >= 1000) return Math.round(value).toLocaleString("en");
    return Math.abs(value) < 0.001 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
  },

  showShare: (value) => (typeof value === "number" ? `${Math.round(100 * value)}%` : ""),

  pickRow({ event, data }) {
    if (!data || (event.type === "keydown" && event.key !== "Enter")) return;
    const kind = ["cluster", "gene"].find((column) => column in data);
    if (kind) steadycell.set(`picked-${kind}`, { data: data[kind] });
  },

  steadycellTheme: (base) =>
    base.withParams({
      accentColor: "var(--accent)",
      borderColor: "var(--line)",
      fontFamily: "inherit",
      fontSize: 13,
      headerFontSize: 13,
      headerBackgroundColor: "var(--ground)",
      cellHorizontalPadding: 12,
      rowHeight: 32,
    }),
};

(window.steadycell ??= {}).refreshGrid = async function (id) {
  if (document.getElementById(id)) (await dash_ag_grid.getApiAsync(id)).refreshInfiniteCache();
};

window.dashAgGridComponentFunctions = {
  Verdict({ value, colours }) {
    const dot = React.createElement("span", { className: "dot", style: { background: colours[value] } });
    return value ? React.createElement("span", null, dot, value) : null;
  },
};
