import gzip
from collections import defaultdict

import pandas as pd
import pytest

from steadycell.errors import InputError
from steadycell.genes import sets
from steadycell.genes.kegg import kegg_source
from steadycell.genes.lookup import TABLES
from steadycell.genes.sets import credit, load_collection, read_gmt

KEGG = {
    "/link/hsa/pathway": b"path:hsa00010\thsa:3098\npath:hsa00010\thsa:2597\n"
    b"path:hsa04660\thsa:915\npath:hsa04660\thsa:999999\n",
    "/list/pathway/hsa": b"hsa00010\tGlycolysis / Gluconeogenesis - Homo sapiens (human)\n"
    b"hsa04660\tT cell receptor - signaling - Homo sapiens (human)\n",
    "/list/hsa": b"hsa:3098\tCDS\t10:69270000..69401882\tHK1, HK1-ta; hexokinase 1\n"
    b"hsa:2597\tCDS\t12:6534517..6538371\tGAPDH; glyceraldehyde-3-phosphate dehydrogenase\n"
    b"hsa:915\tCD3D, T3D; CD3 delta subunit\n"
    b"hsa:999999\tCDS\t1\tuncharacterized protein\n",
}
KEGG_SETS = {
    "Glycolysis / Gluconeogenesis (hsa00010)": ["HK1", "GAPDH"],
    "T cell receptor - signaling (hsa04660)": ["CD3D"],
}


def test_go_terms_hold_the_genes_of_every_term_below_them():
    terms = pd.read_parquet(TABLES / "go_terms.parquet").set_index("term")
    direct = pd.read_parquet(TABLES / "human_go.parquet").groupby("term")["symbol"].agg(set)
    children = defaultdict(list)
    for term, parents in terms["parents"].items():
        for parent in parents.split("|"):
            children[parent].append(term)

    def genes(term):
        return set(direct.get(term, ())).union(*map(genes, children[term]))

    go = load_collection("go", "human")
    assert {"CD3D", "LCK", "ZAP70"} <= set(go["T cell receptor signaling pathway (GO:0050852)"])
    assert all(10 <= len(members) <= 500 for members in go.values())
    for name in list(go)[::100]:
        assert sorted(go[name]) == sorted(genes(name[-11:-1]))


def test_the_shipped_ontology_carries_its_credit_and_licence():
    readme = (TABLES / "README.md").read_text()
    for fact in ("Gene Ontology Consortium", "2022-07-01", "CC BY 4.0"):
        assert fact in readme
        assert fact in credit("go")
    assert "Artistic License 2.0" in (TABLES / "LICENSE").read_text()


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_mouse_go_is_downloaded_and_leaves_out_denials(outside, pack):
    def line(symbol, relation="involved_in", term="GO:0050852", aspect="P"):
        fields = ["MGI", "MGI:1", symbol, relation, term, "PMID:1", "IMP", "", aspect, '5" end', ""]
        return "\t".join([*fields, "protein", "taxon:10090", "20240101", "MGI", "", ""])

    genes = [f"Gene{number}" for number in range(10)]
    others = [line("No", "NOT|involved_in"), line("Site", aspect="C"), line("New", term="GO:9")]
    text = "\n".join(["!gaf-version: 2.2", "!", *map(line, genes), *others])
    outside.pages["/go.gaf.gz"] = pack(text.encode())
    go = load_collection("go", "mouse")
    assert sorted(go["T cell receptor signaling pathway (GO:0050852)"]) == genes
    assert sorted(go["antigen receptor-mediated signaling pathway (GO:0050851)"]) == genes


def test_kegg_is_downloaded_once(outside):
    outside.pages.update(KEGG)
    assert load_collection("kegg", "human") == load_collection("kegg", "human") == KEGG_SETS
    assert outside.asked == list(KEGG)


@pytest.mark.parametrize("page", KEGG)
@pytest.mark.parametrize("body", [b"<html>Busy</html>", b"", b"\xff\xfe\x00"])
def test_a_bad_kegg_page_is_not_kept(outside, page, body):
    outside.pages.update(KEGG | {page: body})
    with pytest.raises(InputError, match="references add-kegg human"):
        load_collection("kegg", "human")
    outside.pages.update(KEGG)
    assert load_collection("kegg", "human") == KEGG_SETS


@pytest.mark.parametrize("page", KEGG)
def test_kegg_pages_that_lack_their_end_are_refused(outside, page):
    outside.pages.update(KEGG | {page: KEGG[page].splitlines(keepends=True)[0]})
    with pytest.raises(InputError, match="cut short"):
        load_collection("kegg", "human")


def test_kegg_can_be_added_by_hand(outside, tmp_path):
    files = [tmp_path / f"{number}.txt" for number in range(3)]
    for file, body in zip(files, KEGG.values(), strict=True):
        file.write_bytes(body)
    with pytest.raises(InputError, match="in that order"):
        kegg_source("human").add(files[::-1])
    kegg_source("human").add(files)
    assert load_collection("kegg", "human") == KEGG_SETS
    assert outside.asked == []


def test_other_species_are_sent_to_their_own_sets():
    with pytest.raises(InputError, match="GMT"):
        load_collection("go", "other")


@pytest.mark.parametrize(
    "content",
    [
        "Näive T\tna\tCD3D\tCCR7\nB\t\tCD19\n".encode(),
        "\ufeffNäive T\tna\tCD3D\tCCR7\tCD3D\r\n\r\nB\tna\tCD19\t\t\r\n".encode(),
        '# mine\n"Näive T"\t"a, b"\t CD3D \tCCR7\nB\tna\tCD19\nempty\tna\n'.encode("utf-16"),
        "Näive T\t\tCD3D,1.0\tCCR7,0.5\nB\t\tCD19,1.0\nB\t\tCD19".encode(),
        gzip.compress("Näive T\tna\tCD3D\tCCR7\nB\t\tCD19\n".encode()),
    ],
)
def test_gmt_files_as_people_save_them(tmp_path, content):
    (tmp_path / "sets.gmt").write_bytes(content)
    assert read_gmt(tmp_path / "sets.gmt") == {"Näive T": ["CD3D", "CCR7"], "B": ["CD19"]}


def test_two_sets_of_one_name_are_both_kept(tmp_path):
    (tmp_path / "sets.gmt").write_text("T\tna\tCD3D\nT\tna\tCD4\n")
    assert read_gmt(tmp_path / "sets.gmt") == {"T": ["CD3D"], "T (line 2)": ["CD4"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"T,na,CD3D,CD4\n", "Line 1 .* tabs between"),
        (b"T\tCD3D\nT\tCD4\n", "sets.gmt: It holds no gene set"),
        (b"", "no gene set"),
        (b"gene\ta\tb\tc\nCD3D\t10\t60\t915\nCD4\t7\t20\t920\nCD19\t0\t2\t3\n", "table of counts"),
        (gzip.compress(b"T\tna\tCD3D\n")[:-9], "sets.gmt.*damaged"),
        (b"T\tna\tCD3D\tCD4\n" * 1000, "1,000 genes in all"),
    ],
)
def test_other_files_are_refused_as_gene_sets(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(sets, "MAX_MEMBERS", 1000)
    (tmp_path / "sets.gmt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_gmt(tmp_path / "sets.gmt")


def test_published_gmt_files(shared):
    hallmark = read_gmt(shared / "data/genesets/h.all.v7.0.symbols.gmt")
    assert len(hallmark) == 50
    assert len(hallmark["HALLMARK_INTERFERON_ALPHA_RESPONSE"]) == 97
    assert len(read_gmt(shared / "data/genesets/ReactomePathways.gmt")) == 2546
