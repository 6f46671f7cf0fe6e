"""The tables of the comparison with held-out donors (Figure 3)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from steadycell.analyses.shape import Draws
from steadycell.analyses.validate.donors import (
    CELLS_DRAW,
    COMPARATORS,
    REAL,
    Donors,
    Generator,
    curve_generators,
    shown_generators,
)
from steadycell.analyses.validate.findings import Findings
from steadycell.analyses.validate.parameters import Parameters
from steadycell.model import Model
from steadycell.validation import variation

BULK: Generator = ("bulk", None)
# With fewer, the genes trimmed for their variance in donors are mostly those that noise lifted.
_ENOUGH_HELD_OUT = 5
_SHOWN_METRICS = [
    *("theta", "theta_low", "theta_high", "median_variance_ratio", "variance_concordance"),
    *("sample_mlisi", "median_icc"),
]


def report_donors(
    donors: Donors, model: Model, parameters: Parameters, draws: Draws, found: Findings
) -> None:
    curve, shown = curve_generators(parameters), shown_generators(parameters)
    drawn = np.stack([draw["donor_pseudo_bulks"] for draw in draws.values()], axis=1)
    profiles = {
        REAL: donors.log_scale.profiles(donors.pseudo_bulks),
        BULK: model.conditions[0].bulk.logs[:, donors.genes].astype(np.float64),
        **dict(zip([*curve, *COMPARATORS], map(donors.log_scale.profiles, drawn), strict=True)),
    }
    means = {generator: values.mean(axis=0) for generator, values in profiles.items()}
    variances = {generator: values.var(axis=0, ddof=1) for generator, values in profiles.items()}
    trimmed_by = [REAL, BULK, ("steadycell", 1.0), ("steadycell", 2.0), *COMPARATORS]
    panel = variation.common_panel(variances[generator] for generator in trimmed_by)

    real, compared = variances[REAL][panel], [BULK, *curve, *COMPARATORS]
    ratios = variation.total_ratios(np.array([variances[each][panel] for each in compared]), real)
    for generator, (theta, low, high) in zip(compared, ratios, strict=True):
        metrics = {"theta": theta, "theta_low": low, "theta_high": high}
        metrics |= variation.compare_variances(variances[generator][panel], real)
        agreement = variation.concordance(means[generator][panel], means[REAL][panel])
        found.add(*generator, metrics | {"mean_concordance": agreement})
    thetas = {scale: found.value(name, scale, "theta") for name, scale in curve}
    _report_scale(
        np.array([*thetas]), np.array([*thetas.values()]), profiles[REAL][:, panel], found
    )

    iccs = {}
    if "icc" in draws.get(CELLS_DRAW, {}):
        iccs = _report_cells([REAL, *shown], draws[CELLS_DRAW], found)
    listed = [REAL, BULK, *shown]
    names = model.gene_names[donors.genes]
    genes = [
        _rows(
            each,
            gene=names,
            mean=means[each],
            variance=variances[each],
            icc=iccs.get(each, np.nan),
            in_panel=panel,
        )
        for each in listed
    ]
    found.tables["donor_genes"] = pd.concat(genes, ignore_index=True)
    found.tables["generators"] = pd.concat(
        [
            _rows(each, **{name: [found.value(*each, name)] for name in _SHOWN_METRICS})
            for each in listed
        ],
        ignore_index=True,
    )
    found.facts["n_compared_genes"] = int(panel.sum())


def _report_scale(
    scales: np.ndarray, thetas: np.ndarray, real: np.ndarray, found: Findings
) -> None:
    if thetas[0] >= 1:
        found.notes.append("No λ is suggested: these donors differ no more than counting noise.")
    elif thetas.max() < 1:
        found.notes.append(
            f"No λ is suggested: these donors differ more than samples at λ = {scales[-1]:g}. "
            "Check that they share a tissue and a condition."
        )
    else:
        scale = variation.matching_scale(scales, thetas)
        found.add("steadycell", None, {"matching_scale": scale})
        found.facts["suggested_scale"] = round(scale, 2)
        if len(real) > 2:
            margin = variation.donor_margin(real)
            for name, target in ("low", 1 / margin), ("high", margin):
                limit = variation.matching_scale(scales, thetas, target)
                found.facts[f"suggested_scale_{name}"] = round(limit, 2)
        if len(real) < _ENOUGH_HELD_OUT:
            found.notes.append(
                f"The matching λ rests on {len(real)} held-out donors, so it is rough and tends "
                "to be too low."
            )


def _report_cells(
    generators: list[Generator], draw: Mapping[str, np.ndarray], found: Findings
) -> dict[Generator, np.ndarray]:
    tables = []
    for row in np.unique(draw["score_rows"]):
        metrics = {"sample_mlisi": draw["sample_mlisi"][row]}
        found.add(*generators[row], metrics | {"median_icc": np.nanmedian(draw["icc"][row])})
        scores = draw["scores"][draw["score_rows"] == row]
        samples = np.repeat(np.arange(len(scores)) + 1, scores.shape[1])
        x, y = scores.reshape(-1, 2).T
        tables.append(_rows(generators[row], sample=samples, x=x, y=y))
    found.tables["donor_cells"] = pd.concat(tables, ignore_index=True)
    if len(tables) < len(generators):
        found.notes.append(
            "Some generators have no mLISI or ICC: too few of their cells reach the depth of the "
            "held-out donors' cells."
        )
    return dict(zip(generators, draw["icc"], strict=True))


def _rows(generator: Generator, **columns: object) -> pd.DataFrame:
    name, scale = generator
    return pd.DataFrame({"generator": name, "scale": np.nan if scale is None else scale, **columns})
