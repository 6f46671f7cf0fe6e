"""Does the default find a bulk's clearly separate groups, and leave one population whole?

    python -m benchmarks.bulk_groups

"Inflation" is the median gene's standard deviation as learnt, over that within the true groups.
"""

import numpy as np
import pandas as pd

from benchmarks.harness import report, shared
from steadycell.references.groups import choose_samples
from steadycell.references.profiles import log_profiles, within_variances
from tests.references.cohorts import SPREADS, cohort, with_groups

REPEATS = 100
SIZES = (4, 6, 8, 12, 20, 40)
# Each matrix, with the column of its sample sheet that holds the groups it was designed with.
MATRICES = {
    "pbmc/bulk": "group",
    "bulk/blood_tb_hiv": "group",
    "bulk/gtex_frontal_cortex": None,
    "bulk/gtex_heart_muscle": "tissue",
    "bulk/lymphoblastoid_129": "study",
    "bulk/mouse_cerebellum": "time",
    "bulk/mouse_liver_6": "treatment",
}


def real(name):
    counts = pd.read_csv(shared("data", f"{name}.csv.gz"), index_col=0).T
    sheet = pd.read_csv(shared("data", f"{name}_samples.csv"), index_col=0)
    design = sheet[MATRICES[name]].to_numpy() if MATRICES[name] else np.zeros(len(sheet))
    expressed = counts.mean().nlargest(8000).index
    return counts[expressed].to_numpy(float), sheet, design


def default(counts, truth, sheet=None):
    """The number of groups found, and the inflation."""
    sheet = pd.DataFrame(index=range(len(counts))) if sheet is None else sheet
    groups = choose_samples(counts, sheet, None)
    profiles = log_profiles(counts[groups.samples])
    learnt, true = (
        within_variances(profiles, one) for one in (groups.codes, truth[groups.samples])
    )
    return len(groups.names), float(np.sqrt(np.median(learnt / true)))


def whole_matrices(matrices, random):
    for name, (counts, sheet, design) in matrices.items():
        order = random.permutation(len(counts))
        ways = {
            "with sheet": default(counts, design, sheet),
            "no sheet": default(counts, design, sheet[[]]),
            "shuffled, unnamed": default(counts[order], design[order]),
        }
        texts = {way: f"{n} groups, {inflation:.2f}" for way, (n, inflation) in ways.items()}
        yield {"matrix": name, **texts}


def false_splits(matrices, random):
    """The share of cohorts drawn from one population that were split."""

    def rate(draw, n):
        return np.mean([default(draw(n), np.zeros(n))[0] > 1 for _ in range(REPEATS)])

    for spread in SPREADS:
        rates = {n: rate(lambda n, s=spread: cohort(n, random, spread=s), n) for n in SIZES}
        yield {"population": f"simulated, {spread}", **rates}
    for name, (counts, _, design) in matrices.items():
        one = counts[design == pd.Series(design).mode()[0]]
        sizes = [n for n in SIZES if n < len(one)]
        rates = {n: rate(lambda n, o=one: random.choice(o, n, replace=False), n) for n in sizes}
        if rates:
            yield {"population": f"{name}, largest group", **rates}


def planted_groups(matrices, random):
    """The share of cohorts in which the planted number of groups was found."""
    cortex = matrices["bulk/gtex_frontal_cortex"][0]
    donors = {
        "simulated": lambda n: cohort(n, random),
        "cortex": lambda n: random.choice(cortex, n, replace=False),
    }
    for base, draw in donors.items():
        for sizes in ((3, 3), (5, 5), (10, 10), (16, 4), (4, 4, 4)):
            row = {"donors": base, "groups": "+".join(map(str, sizes))}
            for difference in (0.25, 0.5, 1.0):
                drawn = (
                    with_groups(draw(sum(sizes)), sizes, difference, random)
                    for _ in range(REPEATS // 2)
                )
                row[difference] = np.mean([default(*one)[0] == len(sizes) for one in drawn])
            yield row


def main():
    matrices = {name: real(name) for name in MATRICES}
    for measure in (whole_matrices, false_splits, planted_groups):
        report(f"bulk_{measure.__name__}", measure(matrices, np.random.default_rng(0)))


if __name__ == "__main__":
    main()
