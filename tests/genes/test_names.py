from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadycell.genes.names import clean_gene_names, embedded_ids

CD3D, CD4 = "ENSG00000167286", "ENSG00000010610"


def cleaned(names, ids=None):
    return clean_gene_names(names, ids)[0].tolist()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["hg19_CD3D", "hg19_CD4"], ["CD3D", "CD4"]),
        (["GRCh38-CD3D", "GRCh38-HLA-DRA"], ["CD3D", "HLA-DRA"]),
        (["mm10___Cd3d", "mm10___0610007P14Rik"], ["Cd3d", "0610007P14Rik"]),
        (["hg19_ACTB", "hg19_CD4", "mm10_Actb"], ["ACTB", "CD4", "mm10_Actb"]),
        ([f"{CD3D}.9", f"{CD4}.10_PAR_Y"], [CD3D, CD4]),
        ([f"{CD3D}.9|CD3D", f"{CD4}|"], ["CD3D", CD4]),
        ([f"CD3D_{CD3D}", f"CD4_{CD4}"], ["CD3D", "CD4"]),
        (["CD3D|915", "?|920", "CD8A|925"], ["CD3D", "920", "CD8A"]),
        (["HLA.DRA", "MT.CO1", "AC004556.1"], ["HLA-DRA", "MT-CO1", "AC004556.1"]),
        (["H2.Aa", "mt.Nd1", "Actb"], ["H2-Aa", "mt-Nd1", "Actb"]),
        (["CD4", "ACTB", "2-Sep", "Sep-09"], ["CD4", "ACTB", "SEPT2", "SEPT9"]),
        (["Cd4", "Actb", "X5.Mar"], ["Cd4", "Actb", "March5"]),
        (["CD4", "ACTB", datetime(2024, 9, 7)], ["CD4", "ACTB", "SEPT7"]),
        (["CD4", "ACTB", 45542], ["CD4", "ACTB", "SEPT7"]),
    ],
)
def test_repairs_are_made_and_noted(names, expected):
    result, notes = clean_gene_names(names)
    assert result.tolist() == expected
    assert notes
    assert clean_gene_names(result)[1] == []


def test_clean_names_and_entrez_ids_stay():
    assert clean_gene_names(["CD3D", "HLA-DRA", "Tex19.1", "RN7SL1"])[1] == []
    assert cleaned([915.0, 920, " 45542 "]) == ["915", "920", "45542"]


def test_joined_names_give_up_their_ids():
    assert embedded_ids([f"{CD3D}|CD3D", f"{CD4}|CD4"]).tolist() == [CD3D, CD4]
    assert embedded_ids(["CD3D", "CD4"]) is None


def test_the_first_of_march_is_not_guessed():
    names, notes = clean_gene_names(["TP53", "1-Mar", "ACTB", "1-Mar", "CD4"])
    assert len(set(names)) == 5
    assert not {"MARC1", "MARCH1"} & set(names)
    assert "MARC or a MARCH" in notes[0]


def test_an_id_settles_the_first_of_march():
    ids = ["ENSG00000145416.13", "ENSG00000186205", CD4]
    assert cleaned(["1-Mar", "1-Mar", "CD4"], ids) == ["MARCH1", "MARC1", "CD4"]


def test_alphabetical_order_settles_the_first_of_march():
    true = ["MAPT", "MAPT-AS1", "MARC1", "MARC2", "MARCH1", "MARCH10", "MARCH2", "MARCH3", "MARCKS"]
    dates = [f"{name.lstrip('MARCH')}-Mar" for name in true[2:-1]]
    assert cleaned([*true[:2], *dates, true[-1]]) == true


@given(st.lists(st.text("ENSG0123.|_-Marhg ", max_size=18) | st.none() | st.integers(), max_size=8))
def test_any_names_keep_their_places(names):
    assert len(cleaned(names)) == len(names)
