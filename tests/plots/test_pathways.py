from steadycell.differential.enrichment import empty_table, enrich
from steadycell.plots.pathways import dot_plot
from steadycell.plots.style import VERDICT_COLOURS

GENES = [f"SIM{number}" for number in range(500)]


def test_dots_stand_at_their_gene_ratios_and_are_hollow_if_not_significant():
    sets = {"<a>one": GENES[:20], "two": GENES[20:40], "neither": GENES[400:]}
    selected = {"stable": GENES[:10] + GENES[39:49], "sensitive": GENES[20:30] + GENES[380:410]}
    figure = dot_plot(enrich(sets, GENES, selected))
    stable, sensitive = figure.data
    assert figure.layout.yaxis.ticktext == ("&lt;a&gt;one", "two")
    assert list(zip(stable.x, stable.y, stable.marker.symbol, strict=True)) == [
        (0.5, 0, "circle"),
        (0.05, 1, "circle-open"),
    ]
    assert (list(sensitive.x), sensitive.marker.color) == ([0.25], VERDICT_COLOURS["sensitive"])


def test_nothing_enriched_is_said_in_words():
    figure = dot_plot(empty_table(["verdict"]))
    assert "No gene set is enriched" in figure.layout.annotations[0].text
