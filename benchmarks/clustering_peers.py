"""Run by `clustering.py` in the peers' environment: prints a peer's CPU seconds, when warm."""

import json
import sys
import time
import warnings

import scanpy as sc
import scstability
from threadpoolctl import threadpool_limits


def counts_to_labels(cells):
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    if cells.n_vars > 2000:
        sc.pp.highly_variable_genes(cells, n_top_genes=2000, subset=True)
    sc.pp.scale(cells, max_value=10)
    sc.pp.pca(cells, n_comps=10)
    sc.pp.neighbors(cells, n_neighbors=20)
    sc.tl.leiden(cells, resolution=0.8, flavor="igraph", n_iterations=2)


def seconds(function, cells, *arguments, **options):
    cells, started = cells.copy(), time.process_time()
    function(cells, *arguments, **options)
    return time.process_time() - started


def main(peer, path, resolutions):
    cells = sc.read_h5ad(path)
    if peer == "scanpy":
        return min(seconds(counts_to_labels, cells) for _ in range(4))
    sweep = scstability.stability_sweep
    seconds(sweep, cells, [0.8], n_boot=2, progress=False)
    return seconds(sweep, cells, json.loads(resolutions), n_boot=20, progress=False)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print(main(*sys.argv[1:]))
