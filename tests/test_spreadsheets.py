import io
import zipfile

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


@pytest.mark.parametrize("name", ["=1+1", "{=1+1}", "https://example.org", "CD4"])
def test_a_workbook_holds_names_as_they_are_and_no_formula(name):
    content = xlsx_bytes({"de": pd.DataFrame({"gene": [name], "value": [2.5]})})
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    read = pd.read_excel(io.BytesIO(content), "de", engine="calamine")
    assert read.to_numpy().tolist() == [[name, 2.5]]
