"""The tables of a differential expression result, from whichever draws have finished."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from steadycell.analyses.de.parameters import Parameters
from steadycell.analyses.de.prepared import Prepared
from steadycell.analyses.shape import Draws
from steadycell.differential.replication import replication_probability
from steadycell.differential.verdicts import FEWEST_SAMPLES, Outcomes, Thresholds, judge

_VERDICT_COUNTS = ["n_stable", "n_sensitive", "n_on_edge"]


def judge_all(
    prepared: Prepared, parameters: Parameters, draws: Draws
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each comparison, test and gene; and the counts of each comparison and test."""
    thresholds = Thresholds(**parameters.model_dump(include=set(parameters.summary_only)))
    on_off = prepared.model.genes["on_off"].to_numpy()
    parts, counts = [], []
    for position, comparison in enumerate(prepared.comparisons.to_dict("records")):
        for number, test in enumerate(parameters.tests):
            outcomes = _outcomes(prepared, draws, position, number)
            judged = judge(outcomes, on_off & prepared.uneven_samples[position], thresholds)
            chances = replication_probability(
                outcomes,
                np.column_stack([draw["score"][position, number] for draw in draws.values()]),
                prepared.specific_sd[position],
                prepared.real.detected[:, position].sum(axis=0),
                thresholds,
            )
            after_ranks = judged.columns.get_loc("stability_rank") + 1
            judged.insert(after_ranks, "replication_probability", chances)
            names = _names(prepared, parameters, position, number)
            part = pd.concat([names, judged, _real_only(prepared, position)], axis=1)
            parts.append(part.sort_values("de_rank"))
            verdicts = judged["verdict"].value_counts()
            counts.append(
                comparison
                | {
                    "test": test,
                    "n_significant": len(judged) - verdicts["not significant"],
                    "n_stable": verdicts["stable"],
                    "n_sensitive": verdicts["sensitive"],
                    "n_on_edge": judged["on_edge"].sum(),
                    "expected_replicating": chances[judged["verdict"] != "not significant"].sum(),
                }
            )
    comparisons = pd.DataFrame(counts).drop(columns="between_samples")
    if len(draws) < FEWEST_SAMPLES:
        comparisons[_VERDICT_COUNTS] = None
    comparisons[_VERDICT_COUNTS] = comparisons[_VERDICT_COUNTS].astype("Int64")
    return pd.concat(parts, ignore_index=True), comparisons


def _outcomes(prepared: Prepared, draws: Draws, comparison: int, test: int) -> Outcomes:
    real = prepared.real
    return Outcomes(
        log_p=real.log_p[comparison, test],
        log_p_adjusted=real.log_p_adjusted[comparison, test],
        log2_fold_change=real.log2_fold_change[comparison],
        log_p_by_counts=prepared.log_p_by_counts[comparison],
        synthetic_log_p_adjusted=np.column_stack(
            [draw["log_p_adjusted"][comparison, test] for draw in draws.values()]
        ),
        synthetic_log2_fold_change=np.column_stack(
            [draw["log2_fold_change"][comparison] for draw in draws.values()]
        ),
    )


def _names(prepared: Prepared, parameters: Parameters, comparison: int, test: int) -> pd.DataFrame:
    genes, comparisons = prepared.model.gene_names, prepared.comparisons

    def repeated(levels: Sequence[str], code: int) -> pd.Categorical:
        return pd.Categorical.from_codes(np.full(len(genes), code), levels)

    return pd.DataFrame(
        {
            "gene": genes,
            "test": repeated(parameters.tests, test),
            "group": repeated(comparisons["group"].tolist(), comparison),
            "versus": repeated([comparisons["versus"].iloc[0]], 0),
        }
    )


def _real_only(prepared: Prepared, comparison: int) -> pd.DataFrame:
    """The columns that depend on neither the test nor the draws."""
    detected = prepared.real.detected[:, comparison]
    columns = pd.DataFrame({"detected_group": detected[0], "detected_versus": detected[1]})
    if any(prepared.pseudo_bulk):
        test = prepared.pseudo_bulk[comparison]
        columns["pseudo_bulk_log2_fold_change"] = test.log2_fold_change if test else np.nan
        columns["pseudo_bulk_p_adjusted"] = test.p_adjusted if test else np.nan
    return columns
