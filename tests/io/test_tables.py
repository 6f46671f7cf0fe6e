import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadycell.errors import InputError
from steadycell.io.options import ReadOptions
from steadycell.io.read import describe, read_bulk, read_cells
from steadycell.io.tables import grid
from tests.io.samples import (
    BULK,
    CELLS,
    GENES,
    IDS,
    assert_counts,
    lines,
    notes,
    one_file,
    workbook,
)

HEADER = ["gene", *BULK.columns]
BODY = [[gene, *values] for gene, values in zip(GENES, BULK.to_numpy().tolist(), strict=True)]
ROWS = [HEADER, *BODY]
CSV = lines(ROWS, ",")


def formatted(form):
    return [HEADER, *([row[0], *map(form, row[1:])] for row in BODY)]


def with_cell(value, row=3, column=2):
    rows = [list(one) for one in ROWS]
    rows[row][column] = value
    return rows


# Each of these is read as text with three separators, and as a workbook.
SHAPES = {
    "clean": ROWS,
    "title and comments": [["Counts of May"], [], ["# by the core"], *ROWS],
    "export details": [["Exported", "2024-01-05"], ["Genes", 10], *ROWS],
    "empty rows": [HEADER, [], *BODY[:3], ["", "", "", "", ""], *BODY[3:], []],
    "footnote": [*ROWS, ["Source: the sequencing core"]],
    "total row": [*ROWS, ["Total", *BULK.sum()]],
    "total row without a name": [*ROWS, ["", *BULK.sum()]],
    "total row in another language": [*ROWS, ["Итого", *BULK.sum()]],
    "total column": [[*HEADER, "Total"], *([*row, sum(row[1:])] for row in BODY)],
    "groups above the header": [["", "ctrl", "", "treated", ""], *ROWS],
    "groups under the header": [HEADER, ["group", "a", "a", "b", "b"], *BODY],
    "units under the header": [HEADER, ["", *["reads"] * 4], *BODY],
    "no title for the names": [["", *HEADER[1:]], *BODY],
    "R's short header": [HEADER[1:], *BODY],
    "row numbers": [["", *HEADER], *([n, *row] for n, row in enumerate(BODY, 1))],
    "names last": [[*row[1:], row[0]] for row in ROWS],
    "empty columns around": [["", *row, ""] for row in ROWS],
    "remarks column": [[*HEADER, "Remarks"], *([*row, "checked"] for row in BODY)],
    "numbers that are not samples": [
        ["Symbol", "EntrezID", "Chr", "Start", "End", "gene_length", *HEADER[1:]],
        *(
            [row[0], "NA" if n == 2 else 900 + n, n or "X", 5, 90, 85, *row[1:]]
            for n, row in enumerate(BODY)
        ),
    ],
    "samples as rows": [list(column) for column in zip(*ROWS, strict=True)],
    "spaces around values": [[f" {cell} " for cell in row] for row in ROWS],
    "whole numbers with a point": formatted("{:.1f}".format),
    "exponents": formatted("{:.8E}".format),
    "thousands spaces": formatted(lambda n: f"{n:,}".replace(",", "\xa0")),
    "thousands points": formatted(lambda n: f"{n:,}".replace(",", ".")),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(tmp_path, shape):
    contents = [lines(SHAPES[shape], separator) for separator in "\t,;"]
    for content in (*contents, workbook({"Sheet1": SHAPES[shape]})):
        assert_counts(read_bulk(one_file(tmp_path, content)), BULK.T)


TEXTS = {
    "byte-order mark": "\ufeff" + CSV,
    "UTF-16": lines(ROWS).encode("utf-16"),
    "Windows": ("Zählungen\n" + CSV).replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CSV.replace("\n", "\r"),
    "quotes": lines(([f'"{cell}"' for cell in row] for row in ROWS), ","),
    "spaces": lines([HEADER[1:], *BODY], " "),
    "aligned": lines(([f"{cell:>9}" for cell in row] for row in ROWS), " "),
    "sep line": "sep=;\n" + lines(ROWS, ";"),
    "code fence": f"```csv\n{CSV}```\n",
    "commented header": "#" + CSV,
    "thousands commas": lines(formatted('"{:,}"'.format), ","),
    "GCT 1.2": lines(
        [
            "#1.2",
            (10, 4),
            ["Name", "Description", *HEADER[1:]],
            *([i, *row] for i, row in zip(IDS, BODY, strict=True)),
        ]
    ),
    "GTEx v8": lines(
        [
            "#1.2",
            (10, 4),
            ["id", "Name", "Description", *HEADER[1:]],
            *([n, f"{IDS[n]}.5", *row] for n, row in enumerate(BODY)),
        ]
    ),
    "GCT 1.3": lines(["#1.3", (10, 4, 0, 1), ["id", *HEADER[1:]], ["dose", 1, 2, 3, 4], *BODY]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_texts(tmp_path, name):
    assert_counts(read_bulk(one_file(tmp_path, TEXTS[name], "counts.txt.gz")), BULK.T)


@pytest.mark.parametrize("name", ["Müller", "naïve", "5°C", "CD4⁺", "γδ", "对照"])
def test_names_keep_their_letters(tmp_path, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        if name.encode(encoding, "ignore").decode(encoding) == name:
            path = one_file(tmp_path, CSV.replace("S1", name).encode(encoding))
            assert read_bulk(path).obs_names[0] == name


@pytest.mark.parametrize("corner", ["gene", "", "Transcriptome"])
def test_numbers_as_sample_names(tmp_path, corner):
    bulk = read_bulk(one_file(tmp_path, lines([[corner, 101, 102, 7, 8], *BODY])))
    assert_counts(bulk, BULK.T.set_axis(["101", "102", "7", "8"]))


def test_repeated_sample_names_stay_apart(tmp_path):
    bulk = read_bulk(one_file(tmp_path, lines([["gene", "a", "a", "b", "a"], *BODY])))
    assert_counts(bulk, BULK.T.set_axis(["a", "a (2)", "b", "a (3)"]))
    assert "repeat" in notes(bulk)


def test_no_header_loses_no_gene(tmp_path):
    bulk = read_bulk(one_file(tmp_path, lines(BODY), "x.tsv"))
    assert_counts(bulk, BULK.T.set_axis([f"x {n}" for n in (1, 2, 3, 4)]))


@pytest.mark.parametrize("form", ["{}", "{}.0"])
@pytest.mark.parametrize("order", [1, -1])
def test_entrez_ids_are_names(tmp_path, form, order):
    ids = [915, 931, 4069, 4818, 3122, 4512, 2597, 60, 929, 5473]
    rows = [
        ["GeneID", *HEADER[1:]],
        *([form.format(i), *row[1:]] for i, row in zip(ids, BODY, strict=True)),
    ]
    bulk = read_bulk(one_file(tmp_path, lines(row[::order] for row in rows)))
    assert_counts(bulk, BULK.set_axis(list(map(str, ids))).T[::order])


@given(
    st.lists(st.integers(0, 10**10), min_size=40, max_size=40),
    st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from(";\t"),
)
def test_fractions_in_any_convention(tmp_path_factory, hundredths, marks, separator):
    expected = BULK + np.reshape(hundredths, BULK.shape) / 100
    marks = str.maketrans(dict(zip(",.", marks, strict=True)))
    rows = [
        [gene, *(f"{n:,.2f}".translate(marks) for n in row)] for gene, row in expected.iterrows()
    ]
    path = one_file(tmp_path_factory.mktemp("t"), lines([HEADER, *rows], separator))
    assert_counts(read_bulk(path), expected.T)


@pytest.mark.parametrize(
    ("text", "as_point", "as_comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_doubtful_number_is_asked_about(tmp_path, text, as_point, as_comma):
    path = one_file(tmp_path, f"gene\tS1\tS2\nCD3D\t{text}\t50\nLYZ\t7\t300\n")
    with pytest.raises(InputError, match=f"{text} can be a fraction"):
        read_bulk(path)
    assert read_bulk(path, ReadOptions(decimal="point")).X[0, 0] == as_point
    assert read_bulk(path, ReadOptions(decimal="comma")).X[0, 0] == as_comma


def test_a_workbooks_numbers_are_never_doubtful(tmp_path):
    rows = [HEADER[:3], ["CD3D", 1.234, 50], ["LYZ", 7, 300]]
    assert read_bulk(one_file(tmp_path, workbook({"a": rows}))).X[0, 0] == 1.234


def test_blocks_join_up(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_CELLS", 7)
    table = pd.concat([BULK, BULK.add_prefix("x", axis=0), BULK.add_prefix("y", axis=0) + 0.5])
    text = table.to_csv(sep=";", decimal=",").replace(",0", "")
    assert_counts(read_bulk(one_file(tmp_path, text)), table.T)


@pytest.mark.parametrize("row", [1, 3, 10])
@pytest.mark.parametrize("value", ["", "NA", "NaN", "inf", "#DIV/0!", "about 5", "<1"])
def test_a_bad_cell_is_named_and_never_a_zero(tmp_path, row, value):
    with pytest.raises(
        InputError, match=f"counts.csv: Line {row + 1}, column 'S2' (holds|is empty)"
    ):
        read_bulk(one_file(tmp_path, lines(with_cell(value, row), ",")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (lines([HEADER]), "no column of numbers"),
        (lines(GENES), "one column"),
        (lines(row[1:] for row in ROWS), "No column names the genes"),
        (lines([HEADER, ["CD2", "NA", "NA", "NA", "NA"], *BODY]), "Line 2, column 'S1'"),
        (lines([*ROWS, BODY[0][:3]]), "Line 12 has 3 fields"),
        (lines(with_cell("1,5"), ","), "Line 4 has 6 fields"),
        (lines(with_cell('"LYZ', 3, 0)), "Line 4 has a quotation mark"),
        (
            lines([HEADER, *([*row[:4], "x" if n > 4 else 1] for n, row in enumerate(BODY))]),
            "'S4' has both",
        ),
        (lines(with_cell(-3)), "negative"),
        (np.log2(BULK + 1).to_csv(), "log-normalised"),
        (BULK.sub(BULK.mean(axis=1), axis=0).to_csv(), "z-scored"),
        ((BULK * 0).to_csv(), "no value above zero"),
        (TEXTS["GCT 1.2"].replace("10\t4", "12\t4"), "declares 12 genes but has 10"),
        ("<!DOCTYPE html><html>Not found</html>", "web page"),
        (bytes(range(256)) * 9, "not a known kind"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_bulk(one_file(tmp_path, content))


def test_the_sheet_of_counts_is_found_and_another_can_be_chosen(tmp_path):
    sheets = {"Read me": [["Run", 5]], "TPM": formatted(lambda n: n / 8), "Raw": ROWS}
    path = one_file(tmp_path, workbook(sheets), "a.xlsx")
    assert_counts(read_bulk(path), BULK.T)
    assert describe(read_bulk(path)).choices["sheet"] == ["Raw", "Read me", "TPM"]
    assert_counts(read_bulk(path, ReadOptions(sheet="TPM")), BULK.T / 8)


def test_a_date_cell_is_a_gene_again(tmp_path):
    rows = with_cell(datetime.date(2024, 9, 2), column=0)
    assert read_bulk(one_file(tmp_path, workbook({"a": rows}))).var_names[2] == "SEPT2"


@pytest.mark.parametrize("table", [CELLS, CELLS.T], ids=["cells in rows", "cells in columns"])
def test_cells_either_way_round(tmp_path, table):
    assert_counts(read_cells(table), CELLS)
    for text in (table.to_csv(), table.to_csv(sep="\t", index_label=False)):
        assert_counts(read_cells(one_file(tmp_path, text)), CELLS)


def test_names_that_say_nothing_get_a_note_and_a_choice(tmp_path):
    table = CELLS.set_axis(list("abcdefg")).set_axis([f"x{n}" for n in range(10)], axis=1)
    path = one_file(tmp_path, table.to_csv())
    assert "taken to be the rows" in notes(read_cells(path))
    assert_counts(read_cells(path, ReadOptions(orientation="genes_in_columns")), table)


def test_samples_named_like_genes_do_not_turn_the_table():
    table = BULK.set_axis([f"locus{n}" for n in range(10)]).set_axis(
        ["CD4", "CD14", "CD19", "CD34"], axis=1
    )
    assert_counts(read_bulk(table), table.T)
