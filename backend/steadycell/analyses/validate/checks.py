"""What `validate` refuses before any work starts."""

import pandas as pd

from steadycell.analyses.outline import Outline, label_column, require_levels
from steadycell.analyses.validate.parameters import Parameters
from steadycell.errors import InputError

MIN_DONOR_CELLS = 100
MIN_DONORS = 3


def check(parameters: Parameters, outline: Outline) -> None:
    reference = parameters.reference_donor
    if reference is None:
        return
    if parameters.sample_by is None:
        raise InputError("A reference donor needs the column that names the donors (sample_by).")
    donors = label_column(outline.cells.annotations, parameters.sample_by)
    require_levels(donors, [reference])
    usable = usable_donors(donors)
    if len(usable) < MIN_DONORS:
        raise InputError(f"{too_few_donors(donors)} Leave out reference_donor to check the fit.")
    if reference not in usable:
        raise InputError(
            f"Donor '{reference}' has {(donors == reference).sum()} cells; a reference donor needs "
            f"{MIN_DONOR_CELLS}. Choose another, or leave the choice open."
        )


def usable_donors(donors: pd.Series) -> list[str]:
    """The donors with enough cells for a pseudo-bulk, by the paper's rule."""
    sizes = donors.value_counts()
    return sorted(sizes.index[sizes >= MIN_DONOR_CELLS])


def too_few_donors(donors: pd.Series) -> str:
    return (
        f"A comparison with real donors needs {MIN_DONORS} with at least {MIN_DONOR_CELLS} cells "
        f"each, and '{donors.name}' has {len(usable_donors(donors))}."
    )
