"""Splitting pooled donors into the reference and the held-out ones."""

from dataclasses import dataclass

import numpy as np
from anndata import AnnData

from steadycell.analyses.outline import label_column, list_choices
from steadycell.analyses.validate.checks import (
    MIN_DONOR_CELLS,
    MIN_DONORS,
    too_few_donors,
    usable_donors,
)
from steadycell.analyses.validate.parameters import Parameters
from steadycell.io.qc import cell_qc
from steadycell.validation.statistics import some_of

MOST_DONOR_CELLS = 2000


@dataclass(frozen=True)
class Cohort:
    """Positions of cells. With no donor held out, `reference` is None and all cells are used."""

    reference: str | None
    rows: dict[str, np.ndarray]
    notes: list[str]


def split_donors(cells: AnnData, parameters: Parameters) -> Cohort:
    if parameters.sample_by is None:
        return Cohort(None, {}, [])
    donors = label_column(cells.obs, parameters.sample_by)
    usable = usable_donors(donors)
    if len(usable) < MIN_DONORS:
        return Cohort(None, {}, [f"{too_few_donors(donors)} Only the fit was checked."])

    notes = []
    if small := [donor for donor in donors.cat.categories if donor not in usable]:
        notes.append(
            f"Donors with under {MIN_DONOR_CELLS} cells were left out: {list_choices(small)}."
        )
    if donors.value_counts().max() > MOST_DONOR_CELLS:
        notes.append(f"Larger donors were cut to {MOST_DONOR_CELLS:,} random cells.")
    rows = {donor: np.flatnonzero(donors == donor) for donor in usable}
    rows = {donor: own[some_of(len(own), MOST_DONOR_CELLS)] for donor, own in rows.items()}

    # Counting noise goes as 1 / counts. A reference with the average amount of it keeps the
    # difference in noise out of Θ.
    totals = cell_qc(cells)["total_counts"].to_numpy(np.float64)
    noise = np.array([1 / totals[own].sum() for own in rows.values()])
    relative = noise * (len(noise) - 1) / (noise.sum() - noise)
    reference = parameters.reference_donor or usable[np.abs(relative - 1).argmin()]
    own_noise = relative[usable.index(reference)]
    if not 0.5 <= own_noise <= 2:
        amount, effect = ("more", "high") if own_noise < 1 else ("fewer", "low")
        notes.append(
            f"Donor '{reference}' has far {amount} counts than the others, so its samples differ "
            f"from theirs in counting noise, and the matching λ may be too {effect}."
        )
    return Cohort(reference, rows, notes)
