import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadycell.errors import InputError
from steadycell.genes.identifiers import Identifiers
from steadycell.genes.matching import link_genes, match_genes
from steadycell.genes.species import detect_species

SYMBOLS = ["CD3D", "HLA-DRA", "ACTB", "C1orf43", "SEPTIN7", "MT-CO1"]
ENSEMBL = [f"ENSG00000{n}" for n in "167286 204287 075624 143612 122545 198804".split()]  # noqa: SIM905
ENTREZ = ["915", "3122", "60", "25912", "989", "4512"]
MOUSE = ["Actb", "Gapdh", "Cd3d", "B2m"]
MOUSE_ENSEMBL = ["ENSMUSG00000029580", "ENSMUSG00000057666", "ENSMUSG00000032094"]
SPELLINGS = {
    "symbols": SYMBOLS,
    "lower case": [name.lower() for name in SYMBOLS],
    "dots": [name.replace("-", ".") for name in SYMBOLS],
    "retired": [*SYMBOLS[:4], "SEPT7", "COX1"],
    "ensembl": ENSEMBL,
    "versions": [f"{name}.12" for name in ENSEMBL],
    "entrez": ENTREZ,
}


def var(names, ids=None):
    return pd.DataFrame({} if ids is None else {"gene_id": ids}, index=names)


def partners(cells, bulk):
    """For each of the cells' genes, the bulk's rows."""
    links = match_genes(cells, bulk).links.toarray()
    return [bulk.index[column > 0].tolist() for column in links.T]


@pytest.mark.parametrize("ours", ["symbols", "ensembl", "entrez"])
@pytest.mark.parametrize("theirs", SPELLINGS)
def test_any_two_kinds_of_name_match(ours, theirs):
    found = partners(var(SPELLINGS[ours]), var(SPELLINGS[theirs][::-1]))
    assert found == [[name] for name in SPELLINGS[theirs]]


def test_the_match_says_how_each_gene_was_found():
    cells = var([*SYMBOLS[:2], "ACTB", "FAM46C", "CD4"], [ENSEMBL[0], "", "", None, ""])
    bulk = var(["T3D", "hla.dra", "ACTB", "TENT5C"], [ENSEMBL[0], "", "", ""])
    match = match_genes(cells, bulk)
    ways = ["Ensembl id", "respelt symbol", "symbol", "retired symbol", "unmatched"]
    assert match.matched_by.tolist() == ways
    assert match.notes[0].startswith("4 of the cells' 5 genes are in the bulk")


def test_an_id_outranks_a_symbol():
    swapped = var([SYMBOLS[1], SYMBOLS[0], *SYMBOLS[2:]], ENSEMBL)
    assert partners(var(SYMBOLS, ENSEMBL), swapped)[:2] == [["HLA-DRA"], ["CD3D"]]


def test_repeats_are_summed_and_missing_genes_are_not_zero():
    bulk = var([f"{ENSEMBL[0]}.5", f"{ENSEMBL[0]}.5_PAR_Y", ENSEMBL[1]])
    collapsed = match_genes(var(ENSEMBL[:3]), bulk).collapse(np.array([[1, 2, 4]]))
    np.testing.assert_array_equal(collapsed, [[3, 4, np.nan]])


def test_an_alias_takes_no_gene_that_has_its_own_row():
    # T3D is an alias of CD3D, and P40 of a dozen genes.
    assert partners(var(SYMBOLS), var([*SYMBOLS, "T3D"]))[0] == ["CD3D"]
    assert partners(var([*SYMBOLS, "IL9"]), var([*SYMBOLS, "P40"]))[-1] == []
    assert partners(var([*SYMBOLS, "QARS1", "EPRS1"]), var([*SYMBOLS, "QARS"]))[-2:] == [
        ["QARS"],
        [],
    ]


@pytest.mark.parametrize("ids", [list("012345"), list("123456"), ["7"] * 6, ["NA"] * 6])
def test_a_column_that_identifies_nothing_is_ignored(ids):
    assert partners(var(SYMBOLS, ids), var(SYMBOLS[::-1], ids)) == [[name] for name in SYMBOLS]


@pytest.mark.parametrize("mouse", [MOUSE, MOUSE_ENSEMBL, ["11461", "14433", "12500"]])
def test_mouse_against_human_is_named(mouse):
    with pytest.raises(InputError, match="cells are mouse and the bulk is human"):
        match_genes(var(mouse), var([*SYMBOLS, "GAPDH", "B2M"]))


def test_other_species_match_on_their_own_identifiers():
    fish = [f"ENSDARG{number:011d}" for number in range(60)]
    assert match_genes(var(fish), var(fish[::-1])).matched.all()
    with pytest.raises(InputError, match=r"Only 0 of.*ENSDARG.*same kind of identifier"):
        match_genes(var(fish), var([f"zgc:{number}" for number in range(60)]))


def test_the_mouse_table_is_fetched_once_and_only_to_translate(outside):
    assert partners(var(MOUSE), var(MOUSE[::-1])) == [[name] for name in MOUSE]
    assert outside.asked == []
    for _ in range(2):
        assert partners(var(MOUSE), var(MOUSE_ENSEMBL)) == [*([one] for one in MOUSE_ENSEMBL), []]
    assert outside.asked == ["/genes.gz"]


def test_without_the_mouse_table_the_way_out_is_named(outside):
    outside.pages["/genes.gz"] = b"<html>Sign in to the guest network</html>"
    with pytest.raises(InputError, match="references add-mouse-genes FILE"):
        match_genes(var(MOUSE), var(MOUSE_ENSEMBL))


names = st.lists(st.sampled_from(["a", "b", "A", "c-1", "c.1", "é", ""]), min_size=1, max_size=9)


@given(names, names)
def test_identical_names_link_as_brute_force_does(ours, theirs):
    links, _ = link_genes(Identifiers.of(var(ours)), Identifiers.of(var(theirs)), None)
    assert links.toarray().tolist() == [[one == other != "" for one in ours] for other in theirs]


def test_real_symbols_lead_to_the_ids_that_cell_ranger_gave_them(shared):
    genes = anndata.read_h5ad(shared / "data/pbmc/sc.h5ad", backed="r").var
    bulk_ids = var(genes["gene_ids"].to_numpy())
    rows, columns = match_genes(genes[[]], bulk_ids).links.nonzero()
    # Nearly all the rest have the clone names of 2013, such as RP11-34P13.7.
    assert len(rows) > 0.97 * (~genes.index.str.contains(r"\.\d")).sum()
    assert (rows == columns).mean() > 0.998


def test_the_species_of_real_lists_holds_in_any_letter_case(shared):
    folder = shared / "data/bulk"
    for entry in pd.read_csv(folder / "INDEX.tsv", sep="\t").itertuples():
        genes = pd.read_csv(folder / entry.file, usecols=["gene"])["gene"].astype(str)
        for spelt in (genes, genes.str.upper(), genes.str.capitalize()):
            assert detect_species(var(spelt)) == entry.species
