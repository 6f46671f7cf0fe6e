"""Which bulk samples stand for variation between donors, and in which groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadycell.errors import InputError
from steadycell.references.agreement import Agreement, agreement
from steadycell.references.check import Verdict
from steadycell.references.clues import ALL, found_groups, listed, sheet_groups
from steadycell.references.profiles import TECHNICAL_SD, coordinates, log_profiles, typical_sd
from steadycell.references.separation import distances, outliers

MIN_SAMPLES = 3
# This many fix a standard deviation to 2%, and comparing samples takes their number squared.
MOST_SAMPLES = 2000
_FEWEST_MATCHED_COUNTS = 0.5
_WORSE_CORRELATION = 0.1
_ENOUGH_ALONE = 5
_FEW_DEGREES_OF_FREEDOM = 7


@dataclass(frozen=True)
class BulkGroups:
    """`samples` are the positions to use, and `codes` the place of each one's group in `names`.

    `closest` is the code most like the cells, and `fits` each group's agreement with them.
    `labels`, `left_out` (a reason, or empty), `unusual` and `scores` (principal components) cover
    every sample given. `warnings` say why the verdict is not `fair`.
    """

    samples: np.ndarray
    codes: np.ndarray
    names: list[str]
    closest: int
    fits: dict[str, Agreement]
    labels: np.ndarray
    left_out: np.ndarray
    unusual: np.ndarray
    scores: np.ndarray
    verdict: Verdict
    warnings: list[str]
    remarks: list[str]

    @property
    def notes(self) -> list[str]:
        return self.warnings + self.remarks


def choose_samples(
    values: np.ndarray,
    sheet: pd.DataFrame,
    pseudo_bulk: np.ndarray | None,
    *,
    all_genes: np.ndarray | None = None,
    markers: np.ndarray | None = None,
    group_by: str | None = None,
    group: str | None = None,
) -> BulkGroups:
    """Decide from counts (samples × genes, NaN for a gene that the bulk lacks) and the sheet.

    Groups and outliers are judged on `all_genes`, the bulk before it was matched, so that they do
    not depend on the cells. `markers` come from `marker_genes`. Without `group_by`, clearly
    separate groups are looked for, and `group` can name one of those, or be `all` for no split.
    """
    present = ~np.isnan(values).any(axis=0)
    values = values[:, present]
    left_out = np.full(len(values), "", dtype=object)
    left_out[values.sum(axis=1) <= 0] = "no counts"
    labels = np.full(len(values), "", object) if group_by is None else sheet_groups(sheet, group_by)
    _leave_out_surplus(left_out, labels == group)
    rows = _remaining(left_out, sheet)
    counted = log_profiles((values if all_genes is None else all_genes)[rows])
    profiles, scores = (np.full((len(values), n), np.nan) for n in (counted.shape[1], len(rows)))
    profiles[rows], scores[rows] = counted, coordinates(counted)
    apart = distances(scores)

    remarks: list[str] = []
    if group_by is None:
        lone, _ = outliers(apart[np.ix_(rows, rows)], neighbours=1)
        if len(rows) - lone.sum() >= MIN_SAMPLES:
            left_out[rows[lone]] = "far from all other samples"
            rows = rows[~lone]
        labels[rows] = ALL
        if group != ALL:
            labels[rows], remarks = found_groups(profiles[rows], sheet.iloc[rows])
    else:
        left_out[(labels == "") & (left_out == "")] = f"no {group_by} in the sample sheet"

    fits: dict[str, Agreement] = {}
    if pseudo_bulk is not None:
        is_marker = np.isin(np.flatnonzero(present), [] if markers is None else markers)
        for name in pd.unique(labels[left_out == ""]):
            members = values[(labels == name) & (left_out == "")]
            fits[name] = agreement(members, pseudo_bulk[present], is_marker)
    if group is not None:
        _keep_one_group(group, group_by, labels, left_out)
    unusual = _leave_out_outliers(apart, labels, left_out)
    if group is None and fits:
        _leave_out_other_tissues(fits, labels, left_out)

    samples = _remaining(left_out, sheet, labels)
    codes, names = pd.factorize(labels[samples])
    closest = np.argmax([fits[name].correlation for name in names] if fits else np.bincount(codes))
    matched = 1.0 if pseudo_bulk is None else pseudo_bulk[present].sum() / pseudo_bulk.sum()
    verdict, warnings = _judge(profiles[samples], codes, fits.get(names[closest]), matched)
    unusual &= left_out == ""
    return BulkGroups(
        samples=samples,
        codes=codes,
        names=names.tolist(),
        closest=int(closest),
        fits=fits,
        labels=labels,
        left_out=left_out,
        unusual=unusual,
        scores=scores,
        verdict=verdict,
        warnings=warnings,
        remarks=remarks + _use_notes(names.tolist(), left_out, unusual, sheet),
    )


def _leave_out_surplus(left_out: np.ndarray, is_wanted: np.ndarray) -> None:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(left_out == ""))
    surplus = rows[np.argsort(~is_wanted[rows], kind="stable")][MOST_SAMPLES:]
    left_out[surplus] = f"a random {MOST_SAMPLES:,} samples are enough"


def _keep_one_group(
    group: str, group_by: str | None, labels: np.ndarray, left_out: np.ndarray
) -> None:
    names = [name for name in pd.unique(labels) if name]
    if group not in names:
        way_out = f"Choose from: {listed(names, 20)}."
        if group_by is None and len(names) == 1:
            way_out = "Name the sample sheet's column as well (bulk_group_by)."
        raise InputError(f"The bulk has no group '{group}'. {way_out}")
    left_out[(labels != group) & (left_out == "")] = f"not in {group}"


def _leave_out_outliers(apart: np.ndarray, labels: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    unusual = np.zeros(len(labels), dtype=bool)
    names = pd.unique(labels[left_out == ""])
    for name in names:
        rows = np.flatnonzero((labels == name) & (left_out == ""))
        if len(rows) == 1 and len(names) > 1:
            left_out[rows] = "alone in its group"
        elif len(rows) >= MIN_SAMPLES:
            gross, mild = outliers(apart[np.ix_(rows, rows)], neighbours=len(rows) // 2)
            if len(rows) - gross.sum() >= MIN_SAMPLES:
                left_out[rows[gross]] = "far from the other samples"
            unusual[rows] = gross | mild
    return unusual


def _leave_out_other_tissues(
    fits: dict[str, Agreement], labels: np.ndarray, left_out: np.ndarray
) -> None:
    """Another tissue barely expresses the cells' own genes, so its variation in them is noise."""
    used = left_out == ""
    best = max((fits[name].correlation for name in set(labels[used])), default=0)
    others = [name for name, fit in fits.items() if fit.correlation < best - _WORSE_CORRELATION]
    worse = used & np.isin(labels, others)
    if used.sum() - worse.sum() >= _ENOUGH_ALONE:
        left_out[worse] = "another group is much more like the cells"


def _remaining(
    left_out: np.ndarray, sheet: pd.DataFrame, labels: np.ndarray | None = None
) -> np.ndarray:
    rows = np.flatnonzero(left_out == "")
    n_groups = 1 if labels is None else max(len(set(labels[rows])), 1)
    if len(rows) - n_groups < MIN_SAMPLES - 1:
        usable = f"this bulk has {len(rows)}" + (" that can be used" if left_out.any() else "")
        message = f"Variation between samples takes at least {MIN_SAMPLES} bulk samples; {usable}."
        raise InputError(" ".join([message, *_left_out_notes(left_out, sheet)]))
    return rows


def _judge(
    profiles: np.ndarray, codes: np.ndarray, fit: Agreement | None, matched_share: float
) -> tuple[Verdict, list[str]]:
    faults: list[str] = []
    doubts: list[str] = []
    if fit is not None:
        (faults if fit.verdict == "poor" else doubts).extend(fit.warnings())
    if (spread := typical_sd(profiles, codes)) < TECHNICAL_SD:
        faults.append(
            f"The bulk's samples hardly differ (a typical gene varies by {spread:.0%}), like "
            "repeats of one sample. Findings will look steadier than they are in another donor."
        )
    if matched_share < _FEWEST_MATCHED_COUNTS:
        doubts.append(
            f"The genes that are in the bulk hold only {matched_share:.0%} of the cells' counts, "
            "and the others borrow their variation. Use a bulk with all its genes."
        )
    if len(codes) - codes.max() - 1 < _FEW_DEGREES_OF_FREEDOM:
        doubts.append(
            f"{len(codes)} bulk samples give only a rough idea of each gene's variation. Results "
            "allow for that, and more samples would sharpen them."
        )
    return "poor" if faults else "doubtful" if doubts else "fair", faults + doubts


def _use_notes(
    names: list[str], left_out: np.ndarray, unusual: np.ndarray, sheet: pd.DataFrame
) -> list[str]:
    notes = []
    if len(names) > 1:
        notes.append(
            f"Only the variation within the bulk's groups ({listed(names)}) is used; their "
            "differences are not counted as variation between donors."
        )
    notes += _left_out_notes(left_out, sheet)
    if unusual.any():
        notes.append(f"Unusual bulk samples that were kept: {listed(sheet.index[unusual])}.")
    return notes


def _left_out_notes(left_out: np.ndarray, sheet: pd.DataFrame) -> list[str]:
    return [
        f"Bulk samples left out ({reason}): {listed(sheet.index[left_out == reason])}."
        for reason in pd.unique(left_out[left_out != ""])
    ]
