"""CPU time of gene matching, GO, and a tissue of the size of GTEx's largest.

python -m benchmarks.references
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import steadycell
from benchmarks.harness import cpu_seconds, peak_megabytes, report, shared
from steadycell.differential.enrichment import match_sets
from steadycell.genes.lookup import human_table
from steadycell.genes.matching import match_genes
from steadycell.genes.sets import load_collection
from steadycell.references.fairness import check_bulk
from steadycell.references.library import ReferenceLibrary
from tests.outside import gct

TISSUE_SAMPLES = 820


def write_tissue(path):
    """Simulated donors around a real profile of 58,037 genes."""
    profile = pd.read_csv(shared("data", "bulk", "gtex_heart_muscle.csv.gz"), index_col=0).iloc[
        :, 0
    ]
    random = np.random.default_rng(0)
    donors = {
        f"GTEX-{number}": random.poisson(profile * random.lognormal(0, 0.3, len(profile)))
        for number in range(TISSUE_SAMPLES)
    }
    path.write_bytes(gct(pd.DataFrame(donors, profile.index, dtype=np.int32)))


def steps(folder):
    cells = steadycell.read_cells(shared("data", "pbmc", "sc.h5ad"))
    bulk = steadycell.read_bulk(shared("data", "pbmc", "bulk.csv.gz"))

    def first_match():
        human_table.cache_clear()
        match_genes(cells.var, bulk.var)

    yield "match the PBMCs' genes, loading the table", first_match, 5
    yield "match them again", lambda: match_genes(cells.var, bulk.var), 5
    yield "check the blood bulk", lambda: check_bulk(cells, bulk), 3
    yield "load and match GO", lambda: match_sets(load_collection("go", "human"), cells.var), 3
    library, file = ReferenceLibrary(folder), folder / "tissue.gct.gz"
    write_tissue(file)
    yield "add a tissue from its file", lambda: library.add_tissue("Lung", file), 1
    yield "load it", lambda: library.load("Lung"), 1
    tissue = library.load("Lung")
    yield "check it", lambda: check_bulk(cells, tissue), 1


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            {"step": name, "cpu_seconds": cpu_seconds(run, repeat), "peak_mb": peak_megabytes()}
            for name, run, repeat in steps(Path(folder))
        ]
    report("references", rows)


if __name__ == "__main__":
    main()
