"""Genes that some donors lack and others express. No shift can multiply a zero up."""

import numpy as np
import pandas as pd
import pyarrow as pa

from steadycell.genes.identifiers import Identifiers, positions
from steadycell.genes.lookup import human_table
from steadycell.genes.species import species_of

_BY_SEX = (
    *("XIST", "TSIX", "RPS4Y1", "RPS4Y2", "DDX3Y", "EIF1AY", "EIF2S3Y", "KDM5D", "UTY", "USP9Y"),
    *("ZFY", "PRKY", "TXLNGY", "TMSB4Y", "NLGN4Y", "TTTY14", "TTTY15", "LINC00278"),
)
# Xist, Tsix, Ddx3y, Eif2s3y, Kdm5d and Uty: no table of mouse genes ships with the package.
_BY_SEX_IN_MOUSE = [f"ENSMUSG000000{n}" for n in (86503, 85715, 69045, 69049, 56673, 68457)]
_HUMAN_DELETIONS = ("HLA-DRB3", "HLA-DRB4", "HLA-DRB5", "GSTM1", "GSTT1", "UGT2B17")


def seen_on_off(cpm: np.ndarray) -> np.ndarray:
    """Genes that are off in some bulk samples and high in others. A few off need a clear gap."""
    high = np.quantile(cpm, 0.9, axis=0, method="higher")
    off, on = (cpm <= 0.02 * high).mean(axis=0), (cpm >= 0.15 * high).mean(axis=0)
    return (high >= 10) & ((off >= 0.15) | (off >= 0.05) & (off + on >= 0.85))


def known_on_off(var: pd.DataFrame) -> np.ndarray:
    """Genes that go with a donor's sex or a common deletion, which a small bulk may not show."""
    ids = Identifiers.of(var)
    known = positions(ids.loose, pa.array(_BY_SEX)) >= 0
    if species_of(ids) != "human":
        return known | (positions(ids.ensembl, pa.array(_BY_SEX_IN_MOUSE)) >= 0)
    table = human_table()
    listed = positions(pa.array(_BY_SEX + _HUMAN_DELETIONS), table.keys)
    return known | np.isin(table.resolve(ids), listed[listed >= 0])
