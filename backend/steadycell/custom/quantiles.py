"""Quantile intervals of the numbers that an analysis gives (Eq. 13 and 14)."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from pydantic import Field

from steadycell.custom import reruns
from steadycell.errors import InputError
from steadycell.result import Result

# Interpolating next to an infinity, such as the log of a p-value of 0, would give NaN.
_HUGE = 1e300


class Parameters(reruns.Parameters):
    alpha: float = Field(0.05, gt=0, lt=1)


def intervals(cells: Any, bulk: Any = None, *, function: reruns.Analysis, **options: Any) -> Result:
    """Quantile intervals of whatever numbers `function` returns (scStable's Eq. 13 and 14).

    `function` takes an AnnData of counts, which it may change, and returns a number, an array, a
    dict, a Series or a DataFrame. Other keywords are the shared ones, `alpha` and `group_by`.

    >>> result = steadycell.intervals(adata, "bulk.csv", function=pseudotime)
    >>> result.tables["intervals"].sort_values("interval_length")
    """
    run = reruns.Reruns.fit(Parameters, cells=cells, bulk=bulk, **options)
    scale, alpha, samples = run.parameters.scale, run.parameters.alpha, run.parameters.samples
    measure = partial(_numbers, function)
    outputs = [run.on_real(measure), *run.on_synthetic(measure, [scale])[scale]]
    names = ["real", *(f"sample_{number:03d}" for number in range(1, samples + 1))]
    values = pd.concat(outputs, axis=1, keys=names, sort=False).rename_axis("name")
    synthetic = values.drop(columns="real")
    ends = synthetic.clip(-_HUGE, _HUGE).T.quantile([alpha / 2, 0.5, 1 - alpha / 2]).to_numpy()
    low, median, high = np.where(np.abs(ends) > _HUGE**0.9, np.copysign(np.inf, ends), ends)
    table = values[["real"]].assign(median=median, interval_low=low, interval_high=high)
    table["interval_length"] = table["interval_high"] - table["interval_low"]
    table["n_samples"] = synthetic.count(axis=1)

    tables = {"intervals": table.reset_index(), "values": values.reset_index()}
    if values.index.isin(run.model.cell_names).all():
        tables["cells"] = table.rename_axis("cell").reset_index()
    level, notes = f"{100 * (1 - alpha):g}%", []
    if samples < 2 / alpha:
        notes.append(
            f"With under {np.ceil(2 / alpha):.0f} samples, {level} intervals are too short."
        )
    if n_gappy := (table["n_samples"] < samples).sum():
        notes.append(
            f"Values that some samples lack: {n_gappy:,}. Their intervals rest on the other "
            "samples alone (n_samples)."
        )
    length, drawn = table["interval_length"].median(), f"{samples:,} synthetic samples"
    subject = "The" if len(table) == 1 else f"Of {len(table):,} values, the median"
    return run.result(
        "intervals",
        f"{subject} {level} interval is {length:.3g} long, over {drawn} at λ = {scale:g}.",
        tables,
        f"The analysis was repeated on {drawn} at λ = {scale:g}, and each of its values was "
        f"summarised by a {level} quantile interval.",
        notes,
    )


def _numbers(function: reruns.Analysis, adata: AnnData) -> pd.Series:
    """The function's output as named floats. A name with several parts joins them by ' | '."""
    output = function(adata)
    if isinstance(output, Real | np.bool_):
        output = {"value": output}
    if not pd.api.types.is_list_like(output) or isinstance(output, AnnData):
        raise _not_numbers(type(output).__name__)
    is_table = getattr(output, "ndim", 1) == 2
    values = pd.DataFrame(output).stack(future_stack=True) if is_table else pd.Series(output)
    values = values.infer_objects()
    if len(values) and not pd.api.types.is_numeric_dtype(values):
        raise _not_numbers(f"values of type {values.dtype}")
    names = values.index.to_flat_index().map(
        lambda name: " | ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    )
    if not names.is_unique:
        raise InputError(
            f"The function returned two values named '{names[names.duplicated()][0]}'. Samples "
            "are matched by name, so each value needs its own."
        )
    return pd.Series(values.to_numpy(float, na_value=np.nan), names)


def _not_numbers(found: str) -> InputError:
    return InputError(
        f"The function must return numbers, not {found}. For labels or other outputs, use "
        "stability_curves with a similarity."
    )
