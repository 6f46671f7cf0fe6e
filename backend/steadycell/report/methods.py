"""The methods paragraph, from the settings and versions that a run really used."""

from steadycell.result import Result

# Each reference is listed when the paragraph holds its key.
_REFERENCES = {
    "scStable": "scStable: assessing scRNA-seq analysis stability under bulk-derived "
    "between-sample variation. https://github.com/cfjiang123/scStable",
    "Hennig": "Hennig C (2007). Cluster-wise assessment of cluster stability. Computational "
    "Statistics & Data Analysis 52(1), 258-271.",
    "scstability": "scstability: which of your single-cell clusters survive resampling? "
    "https://github.com/ateferos77/scstability",
    "Schäfer": "Schäfer J, Strimmer K (2005). A shrinkage approach to large-scale covariance "
    "matrix estimation and implications for functional genomics. Statistical Applications in "
    "Genetics and Molecular Biology 4, 32.",
    "Stephens": "Stephens M (2017). False discovery rates: a new deal. Biostatistics 18(2), "
    "275-294.",
    "Benjamini": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical "
    "Society B 57(1), 289-300.",
}
_LIBRARY_TITLES = {"numpy": "NumPy", "scipy": "SciPy"}


def methods_paragraph(result: Result) -> str:
    versions = dict(result.versions)
    own = f"steadycell {versions.pop('steadycell')} (algorithm {versions.pop('algorithm')})"
    libraries = ", ".join(
        f"{_LIBRARY_TITLES.get(name, name)} {versions[name]}" for name in versions
    )
    closing = f"The analysis ran in {own} with seed {result.parameters['seed']}, on {libraries}."
    return " ".join(filter(None, [_filters(result), result.methods, closing]))


def references(result: Result) -> list[str]:
    return [text for key, text in _REFERENCES.items() if key in result.methods]


def _filters(result: Result) -> str:
    settings, rules = result.parameters, []
    if settings["subset_by"] is not None:
        rules.append(f"{settings['subset_by']} equal to {' or '.join(settings['subset_levels'])}")
    if settings["min_genes"]:
        rules.append(f"at least {settings['min_genes']:,} genes detected")
    if settings["max_mito"] < 1:
        rules.append(f"at most {100 * settings['max_mito']:g}% mitochondrial counts")
    return f"Cells with {' and '.join(rules)} were kept." if rules else ""
