"""Is this bulk a fair reference? The same decisions that an analysis makes, shown beforehand."""

import numpy as np
import pandas as pd
from anndata import AnnData

from steadycell.genes.matching import GeneMatch
from steadycell.references.agreement import Agreement
from steadycell.references.check import (
    AgreementCheck,
    BulkCheck,
    GroupCheck,
    MatchCheck,
    SampleCheck,
    Verdict,
)
from steadycell.references.clues import sheet_levels
from steadycell.references.groups import BulkGroups, choose_samples
from steadycell.references.pairing import pair_bulk
from steadycell.sample import Sample

_PLOTTED_GENES = 3000
_SUMMARIES: dict[Verdict, str] = {
    "fair": "Nothing speaks against this bulk as a reference",
    "doubtful": "This bulk can be used, with care",
    "poor": "This bulk is not a fair reference",
}


def check_bulk(
    cells: AnnData | None, bulk: AnnData, *, group_by: str | None = None, group: str | None = None
) -> BulkCheck:
    """Check what `read_bulk` returned, alone or against what `read_cells` returned.

    Raises `InputError` where an analysis would: another species, or too few genes or samples.
    """
    values = np.asarray(bulk.X, dtype=np.float64)
    library_sizes = values.sum(axis=1)
    if cells is None:
        groups = choose_samples(values, bulk.obs, None, group_by=group_by, group=group)
        notes, match_check, agreement_check = [], None, None
    else:
        pairing = pair_bulk(cells.var, Sample.of(cells), bulk, group_by, group)
        match, groups = pairing.match, pairing.groups
        notes, match_check = match.notes, _match(match, cells.var_names, pairing.pseudo_bulk)
        agreement_check = _agreement(
            groups.fits[groups.names[groups.closest]], cells.var_names[match.matched]
        )

    variances = np.nansum(groups.scores**2, axis=0)
    explained = variances / (variances.sum() or 1)
    return BulkCheck(
        verdict=groups.verdict,
        summary=f"{_SUMMARIES[groups.verdict]}{'' if cells is None else ' for these cells'}: "
        + _use(groups),
        warnings=groups.warnings,
        notes=notes + groups.remarks,
        samples=_samples(bulk.obs_names, library_sizes, groups),
        explained=(explained[0], explained[1]),
        groups=_groups(groups),
        group_by=group_by,
        group_columns=sheet_levels(bulk.obs),
        match=match_check,
        agreement=agreement_check,
    )


def _use(groups: BulkGroups) -> str:
    used, given = len(groups.samples), len(groups.labels)
    share = f"all {given}" if used == given else f"{used} of its {given}"
    within = f", within {len(groups.names)} groups" if len(groups.names) > 1 else ""
    return f"variation is learnt from {share} samples{within}."


def _match(match: GeneMatch, names: pd.Index, pseudo_bulk: np.ndarray) -> MatchCheck:
    by_expression = np.argsort(-pseudo_bulk, kind="stable")
    return MatchCheck(
        n_cell_genes=len(names),
        n_bulk_genes=match.links.shape[0],
        n_matched=match.matched.sum(),
        counts=match.counts,
        share_of_counts=pseudo_bulk[match.matched].sum() / pseudo_bulk.sum(),
        unmatched=names[by_expression[~match.matched[by_expression]][:20]].tolist(),
    )


def _agreement(fit: Agreement, names: pd.Index) -> AgreementCheck:
    kind = np.full(len(names), "gene", dtype=object)
    kind[fit.markers] = np.where(fit.scarce[fit.markers], "scarce marker", "marker")
    spread = np.argsort(-fit.cells_cpm, kind="stable")[:: len(names) // _PLOTTED_GENES + 1]
    shown = np.union1d(spread, fit.markers)
    return AgreementCheck(
        correlation=fit.correlation,
        n_markers=len(fit.markers),
        n_scarce_markers=fit.n_scarce_markers,
        genes=names[shown].tolist(),
        cells_cpm=fit.cells_cpm[shown].round(2).tolist(),
        bulk_cpm=fit.bulk_cpm[shown].round(2).tolist(),
        kind=kind[shown].tolist(),
    )


def _samples(names: pd.Index, library_sizes: np.ndarray, groups: BulkGroups) -> list[SampleCheck]:
    placed = [(None, None) if np.isnan(one) else (one, two) for one, two in groups.scores[:, :2]]
    return [
        SampleCheck(
            name=name,
            library_size=library_sizes[row],
            pc1=placed[row][0],
            pc2=placed[row][1],
            group=groups.labels[row],
            left_out=groups.left_out[row],
            unusual=bool(groups.unusual[row]),
        )
        for row, name in enumerate(names)
    ]


def _groups(groups: BulkGroups) -> list[GroupCheck]:
    return [
        GroupCheck(
            name=name,
            n_samples=(groups.labels == name).sum(),
            n_used=(groups.labels[groups.samples] == name).sum(),
            correlation=groups.fits[name].correlation if name in groups.fits else None,
            closest=bool(groups.fits) and name == groups.names[groups.closest],
        )
        for name in pd.unique(groups.labels[groups.labels != ""])
    ]
