import gzip

import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.io.formats import matrix_market
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_cells
from tests.io.samples import (
    BARCODES,
    CELLS,
    GENES,
    IDS,
    assert_counts,
    lines,
    mtx,
    notes,
    tarred,
    tenx,
    write,
    zipped,
)

PAIRS = list(zip(IDS, GENES, strict=True))
MATRIX, NAMES = mtx(CELLS.T), lines(BARCODES)
IN_FOLDER = tenx(prefix="outs/filtered_feature_bc_matrix/")
LAYOUTS = {
    "v3": tenx(suffix=".gz"),
    "v2": {"matrix.mtx": MATRIX, "genes.tsv": lines(PAIRS), "barcodes.tsv": NAMES},
    "mixed": {"matrix.mtx.gz": MATRIX, "genes.tsv.gz": lines(PAIRS), "barcodes.tsv": NAMES},
    "GEO prefixes": tenx(prefix="GSM1_pbmc_", suffix=".gz"),
    "one column": {**tenx(), "features.tsv": lines(GENES)},
    "six columns": {
        **tenx(),
        "features.tsv": lines((*pair, "Gene Expression", "chr1", 5, 9) for pair in PAIRS),
    },
    "symbols first": {**tenx(), "features.tsv": lines(pair[::-1] for pair in PAIRS)},
    "headers": {
        **tenx(),
        "features.tsv": lines([("gene_id", "gene_name"), *PAIRS]),
        "barcodes.tsv": "barcode\n" + NAMES,
    },
    "lists from write.table": {
        "matrix.mtx": MATRIX,
        "genes.txt": lines(['"x"', *(f'"{n}" "{name}"' for n, name in enumerate(GENES, 1))]),
        "barcodes.csv": lines(['"","x"', *(f'"{n}","{b}"' for n, b in enumerate(BARCODES, 1))]),
    },
    "Windows line ends": {name: text.replace("\n", "\r\n") for name, text in tenx().items()},
    "blank lines": {name: text + "\n\n" for name, text in tenx().items()},
    "no last line end": {name: text.rstrip() for name, text in tenx().items()},
    "entries in no order": {
        **tenx(),
        "matrix.mtx": lines(MATRIX.splitlines()[:3] + MATRIX.splitlines()[:2:-1]),
    },
    "zip": {"a.zip": zipped({**IN_FOLDER, "__MACOSX/outs/._matrix.mtx": "x", ".DS_Store": "x"})},
    "tar.gz": {"a.tar.gz": tarred(IN_FOLDER)},
    "gzip in zip": {
        "a.zip": zipped({f"{n}.gz": gzip.compress(t.encode()) for n, t in tenx().items()})
    },
    "kallisto": {
        "cells_x_genes.mtx": mtx(CELLS.astype(float), "real"),
        "cells_x_genes.genes.txt": lines(GENES),
        "cells_x_genes.barcodes.txt": NAMES,
    },
    "Parse": {
        "count_matrix.mtx": mtx(CELLS),
        "all_genes.csv": lines(
            [("gene_id", "gene_name", "genome"), *((*p, "hg38") for p in PAIRS)], ","
        ),
        "cell_metadata.csv": lines([("bc_wells", "sample"), *((b, "s") for b in BARCODES)], ","),
    },
    "alevin": {
        "quants_mat.mtx": mtx(CELLS),
        "quants_mat_cols.txt": lines(GENES),
        "quants_mat_rows.txt": NAMES,
    },
    "STARsolo": {
        **tenx(CELLS + 1, "Solo.out/Gene/raw/"),
        **tenx(CELLS, "Solo.out/Gene/filtered/"),
        **tenx(CELLS + 2, "Solo.out/GeneFull/filtered/"),
        "Solo.out/Gene/Features.stats": "noUnmapped 3\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    assert_counts(read_cells(write(tmp_path, LAYOUTS[layout])), CELLS)


def test_loose_files_in_many_blocks_keep_their_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_market, "_BLOCK_BYTES", 20)
    cells = read_cells(list(write(tmp_path, tenx()).iterdir()))
    assert_counts(cells, CELLS)
    assert cells.X.dtype == np.int32
    assert list(cells.var["gene_id"]) == IDS


@pytest.mark.parametrize("other", ["Antibody Capture", "CRISPR Guide Capture", "Peaks"])
def test_other_features_are_left_out_even_under_a_genes_name(tmp_path, other):
    features = [(*pair, "Gene Expression") for pair in PAIRS[:-1]] + [("x", "CD3D", other)]
    cells = read_cells(write(tmp_path, {**tenx(), "features.tsv": lines(features)}))
    assert_counts(cells, CELLS.iloc[:, :-1])
    assert f"1 {other}" in notes(cells)
    assert describe(cells).n_genes == 9


def test_another_matrix_can_be_chosen(tmp_path):
    folder = write(tmp_path, LAYOUTS["STARsolo"])
    (name,) = (one for one in describe(read_cells(folder)).choices["layer"] if "Full" in one)
    assert_counts(read_cells(folder, ReadOptions(layer=name)), CELLS + 2)


def test_samples_of_a_series_are_joined(tmp_path):
    other = CELLS.iloc[:, ::-1] + 1
    files = {**tenx(prefix="GSM1_ctrl_"), **tenx(other, prefix="GSM2_stim_")}
    cells = read_cells(write(tmp_path, {"GSE9_RAW.tar": tarred(files)}))
    expected = pd.concat(
        [CELLS.add_prefix("GSM1_ctrl_", axis=0), other.add_prefix("GSM2_stim_", axis=0)]
    )
    assert_counts(cells, expected)
    assert describe(cells).annotations == {"sample": {"GSM1_ctrl": 7, "GSM2_stim": 7}}


def test_a_sample_never_borrows_anothers_barcodes(tmp_path):
    files = {**tenx(prefix="GSM1_"), **tenx(prefix="GSM2_")}
    del files["GSM2_barcodes.tsv"]
    with pytest.raises(InputError, match=r"GSM2_matrix.mtx: Its barcodes.tsv is missing"):
        read_cells(write(tmp_path, files))


def test_a_square_matrix_can_be_turned(tmp_path):
    square = CELLS.iloc[:, :7]
    folder = write(tmp_path, tenx(square))
    assert_counts(read_cells(folder), square)
    turned = read_cells(folder, ReadOptions(orientation="genes_in_columns"))
    np.testing.assert_array_equal(turned.X.toarray(), square.T)


def test_fractions_in_a_file_that_claims_integers_are_not_cut_off(tmp_path):
    values = CELLS.astype(float)
    values.iloc[0, 7] += 0.75
    cells = read_cells(write(tmp_path, {**tenx(), "matrix.mtx": mtx(values.T)}))
    assert_counts(cells, values.round())
    assert describe(cells).total_counts == values.sum().sum()
    assert "rounded" in notes(cells)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"features.tsv": None}, "features.tsv is missing"),
        ({"matrix.mtx": None}, "barcodes but no matrix"),
        ({"features.tsv": lines([PAIRS[0], *PAIRS])}, "features.tsv has 11 lines"),
        ({"barcodes.tsv": ""}, "barcodes.tsv: The file is empty"),
        ({"matrix.mtx": lines(MATRIX.splitlines()[:-2])}, "cut short"),
        ({"matrix.mtx": MATRIX + "1 1 1\n"}, "more than the"),
        ({"matrix.mtx": MATRIX.rstrip() + "x\n"}, "not a number"),
        ({"matrix.mtx": MATRIX.replace("integer", "pattern")}, "coordinate general"),
    ],
)
def test_refusals(tmp_path, changes, message):
    files = {name: text for name, text in (tenx() | changes).items() if text is not None}
    with pytest.raises(InputError, match=message):
        read_cells(write(tmp_path, files))
