import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from steadycell.spreadsheets import csv_bytes, xlsx_bytes

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cell", "\t=1", " =1"]
ORDINARY = ["CD4", "HLA-DRB5", "CD4+ T", "+", "-", "-1", "Müller, glia", 'say "hi"']


def test_formulas_stay_text_in_csv_and_ordinary_names_are_unchanged():
    table = pd.DataFrame({"=name": FORMULAS + ORDINARY, "value": -1.5})
    table["kind"] = table["=name"].astype("category")
    read = pd.read_csv(io.BytesIO(csv_bytes(table)), dtype={"kind": str})
    assert list(read.columns) == ["'=name", "value", "kind"]
    assert read["kind"].tolist() == [f"'{name}" for name in FORMULAS] + ORDINARY
    assert read["'=name"].tolist() == read["kind"].tolist()
    assert (read["value"] == -1.5).all()


@pytest.mark.parametrize(
    "name", ["=1+1", "{=1+1}", "https://example.org", "CD4", np.str_("=1+1"), "<r><f>1</f></r>"]
)
def test_a_workbook_holds_names_as_they_are_and_no_formula(name):
    content = xlsx_bytes(
        {"de": pd.DataFrame({"gene": pd.Series([name], dtype=object), "value": 2.5})}
    )
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    read = pd.read_excel(io.BytesIO(content), "de", engine="calamine")
    assert read.to_numpy().tolist() == [[name, 2.5]]


@pytest.mark.parametrize("label", ["T cell", 'a "line",\nor two'])
def test_every_kind_of_column_comes_back(label):
    table = pd.DataFrame(
        {
            "label": pd.Categorical([label, None, "B"]),
            "p": [1e-300, float("nan"), 0.1 + 0.2],
            "fold": [float("inf"), -float("inf"), 1.5],
            "count": pd.array([2**40, None, 0], "Int64"),
            "on_edge": [True, False, True],
            "empty": None,
        },
        index=[7, 3, 5],
    )
    expected = pd.read_csv(io.StringIO(table.to_csv(index=False)), float_precision="round_trip")
    from_csv = pd.read_csv(io.BytesIO(csv_bytes(table)), float_precision="round_trip")
    pd.testing.assert_frame_equal(from_csv, expected, check_exact=True)
    from_workbook = pd.read_excel(io.BytesIO(xlsx_bytes({"de": table})), engine="calamine")
    pd.testing.assert_frame_equal(from_workbook, expected, rtol=1e-15, atol=0)
    assert csv_bytes(table.head(0)) == b"label,p,fold,count,on_edge,empty\n"
