"""The headline, notes and methods paragraph of a differential expression result."""

import pandas as pd
from anndata import AnnData

from steadycell.analyses.de.parameters import TEST_TITLES, Parameters
from steadycell.analyses.de.prepared import Prepared
from steadycell.analyses.shape import Inputs
from steadycell.differential.verdicts import FEWEST_SAMPLES


def headline(
    prepared: Prepared, parameters: Parameters, counts: pd.DataFrame, n_samples: int
) -> str:
    """`counts` has the first test's row of each comparison."""
    n_significant = int(counts["n_significant"].sum())
    if prepared.kind == "markers":
        noun, where = "marker", f"across {_counted(len(counts), 'group')} of '{prepared.column}'"
    else:
        noun, where = "gene", f"between {counts['group'].iloc[0]} and {counts['versus'].iloc[0]}"
    if len(parameters.tests) > 1:
        where += f" ({TEST_TITLES[parameters.tests[0]]} test)"
    if n_significant == 0:
        return f"No {noun} is significant {where}."
    if n_samples < FEWEST_SAMPLES:
        return (
            f"{_counted(n_significant, noun)} {_is(n_significant)} significant {where}. Verdicts "
            f"need {FEWEST_SAMPLES} synthetic samples; this result has {n_samples}."
        )
    n_stable = int(counts["n_stable"].sum())
    significant = _counted(n_significant, f"significant {noun}")
    expected = round(counts["expected_replicating"].sum())
    return (
        f"{n_stable:,} of {significant} {_is(n_stable)} stable {where}. About {expected:,} would "
        "be significant again in a repeat with other donors and as many cells."
    )


def result_notes(prepared: Prepared, counts: pd.DataFrame) -> list[str]:
    notes = []
    if replicated := [test for test in prepared.pseudo_bulk if test]:
        which = "Some comparisons have" if len(replicated) < len(counts) else "You have"
        notes.append(
            f"{which} three or more real samples a side, and real replicates beat synthetic ones. "
            "Rely first on the pseudo-bulk test, which stands beside each verdict."
        )
    if not prepared.comparisons["between_samples"].all():
        notes.append(
            "Cell types of one sample get the same shift, which cancels in their fold change. "
            "Their intervals mostly measure statistical power, so the verdicts are optimistic."
        )
    if n_on_edge := int(counts["n_on_edge"].sum()):
        notes.append(
            f"{_counted(n_on_edge, 'verdict')} {_is(n_on_edge)} on the edge and could "
            "change with another seed. More synthetic samples would settle most of them."
        )
    return notes


def upload_notes(inputs: Inputs, joined: AnnData) -> list[str]:
    if inputs.cells_b is None:
        return []
    notes = []
    if joined.n_vars < max(inputs.cells.n_vars, inputs.cells_b.n_vars):
        notes.append(
            f"The uploads list {inputs.cells.n_vars:,} and {inputs.cells_b.n_vars:,} genes. Only "
            f"the {joined.n_vars:,} in both were used, since a missing gene need not be a zero."
        )
    if n_empty := inputs.cells.n_obs + inputs.cells_b.n_obs - joined.n_obs:
        notes.append(f"Left out {_counted(n_empty, 'cell')} with no counts in those genes.")
    return notes


def methods(prepared: Prepared, parameters: Parameters, n_samples: int) -> str:
    first = prepared.comparisons.iloc[0]
    if prepared.kind == "markers":
        compared = (
            f"Each of {_counted(len(prepared.comparisons), 'group')} of '{prepared.column}' was "
            f"compared with all other cells ({len(prepared.cells):,} cells in all)"
        )
    else:
        compared = (
            f"{first['group']} ({first['n_cells']:,} cells) was compared with {first['versus']} "
            f"({first['n_cells_versus']:,} cells)"
        )
    titles = ", ".join(TEST_TITLES[test] for test in parameters.tests)
    large = f" and an absolute log2 fold change of at least {parameters.min_fold_change:g}"
    sentences = [
        prepared.model.methods,
        f"{compared}, in the real sample and in each of {_counted(n_samples, 'synthetic sample')} "
        f"(seed {parameters.seed}), by the {titles} test{'s' * (len(parameters.tests) > 1)}.",
        "Counts were normalised to 10,000 a cell and log-transformed.",
    ]
    if {"poisson", "negbinom"} & set(parameters.tests):
        sentences[-1] += " The count models used raw counts, with the log total as an offset."
    sentences += [
        f"P-values were adjusted over all {len(prepared.model.genes):,} tested genes by the "
        "Benjamini–Hochberg procedure, and a gene was significant with an adjusted p-value below "
        f"{parameters.max_p:g}{large * (parameters.min_fold_change > 0)}.",
        f"A significant gene was called stable if the {100 * (1 - parameters.alpha):g}% quantile "
        f"interval of its adjusted p-value was shorter than {parameters.max_interval:g} and it "
        f"was significant in the same direction in at least {100 * parameters.min_support:g}% of "
        "the synthetic samples, and sensitive otherwise. To exclude effects of sequencing depth "
        "and sparse counts, a stable gene also had to be significant in the real sample by a "
        "negative binomial likelihood-ratio test with the log total as an offset.",
    ]
    sentences.append(
        "The probability of replication came from each gene's normal score in the real and "
        "synthetic samples, with adaptive shrinkage (Stephens 2017) among genes of like expression."
    )
    if n_samples < FEWEST_SAMPLES:
        sentences.append(f"With fewer than {FEWEST_SAMPLES} samples, no verdict was given.")
    if prepared.uneven_samples.any():
        sentences.append(
            "Between conditions, or groups drawn unevenly from the samples, genes that are off in "
            "some donors and on in others were never called stable."
        )
    if designs := {test.paired for test in prepared.pseudo_bulk if test}:
        design = "paired" if all(designs) else "paired or unpaired" if any(designs) else "unpaired"
        sentences.append(
            f"Counts summed within each '{prepared.sample_by}' were also compared by a moderated "
            f"t-test ({design}) of log2 counts per million, with a mean–variance trend."
        )
    if prepared.gene_sets and n_samples >= FEWEST_SAMPLES:
        which = " that were higher in the group" * (prepared.kind == "markers")
        sentences.append(
            f"Stable and sensitive genes{which} were tested separately for enrichment in "
            f"{prepared.gene_sets.title} by the hypergeometric test, against the tested genes, "
            f"with Benjamini–Hochberg adjustment. {prepared.gene_sets.credit}"
        )
    return " ".join(sentences).strip()


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _is(n: int) -> str:
    return "is" if n == 1 else "are"
