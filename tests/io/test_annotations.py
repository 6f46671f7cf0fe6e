import numpy as np
import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.io.annotations import annotate
from steadycell.io.read import read_bulk, read_cells
from tests.io.samples import BARCODES, BULK, CELLS, lines, notes, one_file, workbook

TYPES = ["B cell", "NA", "Müller", "B cell", "T", "T", "B cell"]
CLUSTERS = [10, 2, 2, 0, 1, 1, 10]
HEADER = ["barcode", "type", "cluster"]
BODY = [list(row) for row in zip(BARCODES, TYPES, CLUSTERS, strict=True)]
ROWS = [HEADER, *BODY]


def renamed(change):
    return [HEADER, *([change(row[0]), *row[1:]] for row in BODY)]


@pytest.fixture(scope="module")
def cells():
    return read_cells(CELLS)


SHAPES = {
    "clean": ROWS,
    "another order": [HEADER, *BODY[::-1]],
    "a dot for the dash": renamed(lambda name: name.replace("-", ".")),
    "no suffix": renamed(lambda name: name[:-2]),
    "a prefix": renamed(lambda name: f"pbmc_{name}"),
    "other cells too": [HEADER, ["A" * 16 + "-1", "x", 5], [BARCODES[0][:-1] + "2", "x", 5], *BODY],
    "a row twice": [*ROWS, BODY[0]],
    "R's short header": [HEADER[1:], *BODY],
    "no title for the names": [["", *HEADER[1:]], *BODY],
    "row numbers": [["", *HEADER], *([n, *row] for n, row in enumerate(BODY, 1))],
    "names last": [row[::-1] for row in ROWS],
    "title, units and total": [["My cells"], [], HEADER, ["", "", "-"], *BODY, ["Total", "", 26]],
    "groups above the header": [["Cells", "Labels", ""], *ROWS],
    "clusters as floats": [HEADER, *([*row[:2], f"{row[2]}.0"] for row in BODY)],
    "another spelling once": [HEADER, [BARCODES[0], " b CELL. ", 10], *BODY[1:]],
    "a decomposed accent": [HEADER, *BODY[:2], [BARCODES[2], "Mu\u0308ller", 2], *BODY[3:]],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(tmp_path, cells, shape):
    sheets = {"About": [["Made in May"]], "Cells": SHAPES[shape]}
    for content in (*(lines(SHAPES[shape], mark) for mark in ",;\t"), workbook(sheets)):
        obs = annotate(cells, one_file(tmp_path, content)).obs
        assert obs.to_dict("list") == {"type": TYPES, "cluster": list(map(str, CLUSTERS))}
        assert list(obs["cluster"].cat.categories) == ["0", "1", "2", "10"]


def test_a_data_frame_gives_the_same_and_the_data_are_left_alone(tmp_path, cells):
    from_file = annotate(cells, one_file(tmp_path, lines(ROWS)))
    frame = pd.DataFrame(BODY, columns=HEADER).iloc[::-1].reset_index(drop=True)
    for table in (frame, frame.set_index("barcode")):
        pd.testing.assert_frame_equal(annotate(cells, table).obs, from_file.obs)
    assert from_file.X is cells.X
    assert cells.obs.columns.empty


def test_missing_cells_and_replaced_columns_are_noted(tmp_path, cells):
    first = annotate(cells, one_file(tmp_path, lines(ROWS)))
    second = annotate(first, one_file(tmp_path, lines(row[:2] for row in ROWS[:-2])))
    assert list(second.obs["type"].isna()) == [False] * 5 + [True] * 2
    assert list(second.obs["cluster"]) == list(first.obs["cluster"])
    assert "no row for 2 of 7" in notes(second)
    assert "replaced the annotations type" in notes(second)


def test_no_header_loses_no_cell(tmp_path, cells):
    obs = annotate(cells, one_file(tmp_path, lines(row[:2] for row in BODY))).obs
    assert obs.to_dict("list") == {"column 2": TYPES}


@pytest.mark.parametrize(
    ("title", "values", "expected"),
    [
        ("genotype", "AA Aa aa AA a A aa", None),
        ("subcluster", "1.1 1.10 1.1 2.1 2.1 1.2 1.2", None),
        ("donor", "01 1 01 02 02 1 1", None),
        ("cluster", "1 2 NA 3 4 5 doublet", None),
        ("percent_mt", "1,5% 2% NA 3 4 5 #DIV/0!", [1.5, 2, np.nan, 3, 4, 5, np.nan]),
    ],
)
def test_labels_and_quantities(tmp_path, cells, title, values, expected):
    rows = [("cell", title), *zip(BARCODES, values.split(), strict=True)]
    column = annotate(cells, one_file(tmp_path, lines(rows))).obs[title]
    np.testing.assert_equal(list(column), expected or values.split())


def test_umap_columns_become_an_embedding(cells):
    table = pd.DataFrame(np.arange(14).reshape(7, 2) / 4, BARCODES, ["UMAP_2", "UMAP_1"])
    np.testing.assert_array_equal(annotate(cells, table).obsm["X_umap"], table.iloc[:, ::-1])


def test_sample_names_that_r_or_a_path_changed(tmp_path):
    bulk = read_bulk(BULK.set_axis(["X1.a", "X2.a", "S_1", "S"], axis=1))
    rows = ["sample,group", "bam/S.bam,d", "s_1,c", "2-a,b", "1-a,a"]
    assert list(annotate(bulk, one_file(tmp_path, lines(rows))).obs["group"]) == list("abcd")


def test_numbered_samples_are_not_matched_to_row_numbers(tmp_path):
    bulk = read_bulk(BULK.set_axis(list("1234"), axis=1))
    rows = [",sample,group", "1,4,d", "2,3,c", "3,2,b", "4,1,a"]
    assert annotate(bulk, one_file(tmp_path, lines(rows))).obs.to_dict("list") == {
        "group": list("abcd")
    }


def test_the_cells_of_another_sample_do_not_match():
    cells = read_cells(CELLS.add_prefix("ctrl_", axis=0))
    with pytest.raises(InputError, match="Too few"):
        annotate(cells, pd.DataFrame({"type": TYPES}, [f"stim_{name}" for name in BARCODES]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (renamed(lambda name: name[:-1] + "2"), f"Too few .* like {BARCODES[0]}"),
        ([*ROWS, [BARCODES[0], "T", 1]], "more than once"),
        ([*ROWS[:3], [BARCODES[2], "T, naive", 1], *ROWS[4:]], "Line 4 has more fields"),
        ([[name] for name in BARCODES], "no annotations"),
        ([], "is empty"),
    ],
)
def test_refusals(tmp_path, cells, rows, message):
    with pytest.raises(InputError, match=message):
        annotate(cells, one_file(tmp_path, lines(rows, ",")))
