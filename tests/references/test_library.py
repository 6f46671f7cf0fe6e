import gzip
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import steadycell
from steadycell.errors import InputError
from steadycell.io.annotations import annotate
from steadycell.references import sources
from steadycell.references.catalogue import find_reference, list_references
from steadycell.references.library import ReferenceLibrary
from steadycell.references.tissues import TISSUES
from tests.outside import Reply, gct, outside_server

EXAMPLE = steadycell.simulate(n_cells=200, n_genes=150, n_types=2, bulk_samples=10)
FILE = gct(EXAMPLE.bulk)
PATH = "/whole_blood.gct.gz"


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("STEADYCELL_REFERENCE_DIR", str(tmp_path / "references"))
    return ReferenceLibrary()


@pytest.fixture
def gtex(monkeypatch):
    with outside_server({PATH: FILE}) as server:
        monkeypatch.setenv("STEADYCELL_GTEX_URL", server.url + "/{slug}.gct.gz")
        yield server


def assert_is_the_example(bulk):
    np.testing.assert_array_equal(bulk.X, EXAMPLE.bulk.T)
    assert bulk.var_names.tolist() == EXAMPLE.bulk.index.tolist()


def test_the_tissues_are_those_of_gtex(shared):
    published = pd.read_csv(shared / "data/gtex_tissues.tsv", sep="\t")
    assert dict(zip(published["slug"], published["tissue"], strict=True)) == TISSUES


def test_a_tissue_is_found_by_title_or_slug_and_a_near_miss_is_helped():
    assert len(list_references()) == 54
    for slug, title in TISSUES.items():
        assert find_reference(title.upper()).name == find_reference(slug).name == slug
    for near in ("blood", "Whole Blod"):
        with pytest.raises(InputError, match="Did you mean 'Whole Blood'"):
            find_reference(near)


def test_an_analysis_by_tissue_name_equals_one_with_the_file(gtex):
    question = {"group_by": "cell_type", "groups": ["type_1", "type_2"], "samples": 4}
    by_name = steadycell.de(EXAMPLE.cells, tissue="Whole Blood", **question)
    by_file = steadycell.de(EXAMPLE.cells, EXAMPLE.bulk, **question)
    pd.testing.assert_frame_equal(by_name.tables["de"], by_file.tables["de"])
    assert any("Whole Blood from the GTEx Consortium" in note for note in by_name.notes)


def test_simultaneous_users_share_one_download(gtex, library):
    with ThreadPoolExecutor(4) as pool:
        for bulk in pool.map(library.load, ["whole blood"] * 4):
            assert_is_the_example(bulk)
    assert gtex.asked == [PATH]
    assert find_reference("whole_blood").n_samples == 10


@pytest.mark.parametrize(
    "reply",
    [
        gct(EXAMPLE.bulk, v8=True),
        Reply(FILE, headers={"Content-Encoding": "gzip"}),
        Reply(b"", 302, headers={"Location": "/moved"}),
        [Reply(FILE, sent=500), FILE],
    ],
    ids=["v8", "unpacked on the way", "moved", "cut once"],
)
def test_other_ways_in_which_the_file_arrives(gtex, library, reply):
    gtex.pages.update({PATH: reply, "/moved": FILE})
    assert_is_the_example(library.load("Whole Blood"))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(FILE, sent=500), "connection was cut"),
        (FILE[: len(FILE) // 2], "cut short"),
        (FILE[:-4], "cut short"),
        (gzip.compress(b"".join(gzip.decompress(FILE).splitlines(True)[:100])), "cut short"),
        (b"<html><body>Sign in to continue</body></html>", "error page"),
        (b"", "error page"),
        (Reply(b"<Error>NoSuchKey</Error>", 404), "error 404"),
        (Reply(b"", 503), "error 503"),
        (FILE * 3, "far larger"),
    ],
    ids=["cut", "half", "no end", "fewer rows", "page", "empty", "404", "503", "endless"],
)
def test_a_bad_download_is_named_and_leaves_nothing(gtex, library, monkeypatch, reply, cause):
    monkeypatch.setattr(sources, "MAX_DOWNLOAD_BYTES", 2 * len(FILE))
    gtex.pages[PATH] = reply
    with pytest.raises(InputError, match=f"{cause}.*references add-gtex whole_blood FILE"):
        library.load("Whole Blood")
    assert {path.suffix for path in (library.folder / "gtex").iterdir()} <= {".lock"}
    gtex.pages[PATH] = FILE
    assert_is_the_example(library.load("Whole Blood"))


def test_with_no_network_only_what_is_cached_loads(gtex, library, monkeypatch):
    library.load("Whole Blood")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}/{{slug}}"
        for setting, cause in ((address, "no network"), (sources.OFF, "switched off")):
            monkeypatch.setenv("STEADYCELL_GTEX_URL", setting)
            assert_is_the_example(library.load("Whole Blood"))
            with pytest.raises(InputError, match=f"{cause}.*gene_reads_v10_lung") as refusal:
                library.load("Lung")
            assert "secret" not in str(refusal.value)


def test_a_tissue_can_be_added_from_its_file(library, tmp_path):
    file = tmp_path / "gene_reads_v10_lung.gct"
    file.write_bytes(gzip.decompress(FILE))
    with pytest.raises(InputError, match="this file is Lung, not Liver"):
        library.add_tissue("Liver", file)
    library.add_tissue("Lung", file)
    assert_is_the_example(library.load("Lung"))
    assert library.suggest_scale("lung", 1.4) == find_reference("Lung")
    library.remove("Lung")
    assert not find_reference("Lung").downloaded


def test_a_saved_reference_keeps_its_sheet_and_scale(library):
    sheet = pd.DataFrame({"site/ward": list("ababababab")}, index=EXAMPLE.bulk.columns)
    library.add("../Our blood", annotate(steadycell.read_bulk(EXAMPLE.bulk), sheet), 0.8)
    entry = library.entries()[0]
    assert (entry.title, entry.n_samples, entry.suggested_scale) == ("../Our blood", 10, 0.8)
    assert entry.path(library.folder).parent == library.folder / "facility"
    bulk = library.load("our BLOOD")
    assert_is_the_example(bulk)
    assert bulk.obs["site_ward"].tolist() == sheet["site/ward"].tolist()
    assert "suggested scale (λ) is 0.8" in bulk.uns["notes"][0]
    library.suggest_scale("our blood", None)
    assert library.entries()[0].suggested_scale is None


@pytest.mark.parametrize(
    ("name", "n_samples", "scale", "message"),
    [
        ("OURS", 5, None, "already a reference"),
        ("whole blood", 5, None, "a GTEx tissue"),
        (" / ", 5, None, "Give the reference a name"),
        ("new", 2, None, "3 samples or more"),
        ("new", 5, float("nan"), "from 0 to 5"),
    ],
)
def test_a_refused_reference_changes_nothing(library, name, n_samples, scale, message):
    library.add("ours", EXAMPLE.bulk)
    before = library.entries()
    with pytest.raises(InputError, match=message):
        library.add(name, EXAMPLE.bulk.iloc[:, :n_samples], scale)
    assert library.entries() == before


def test_what_the_web_process_uses_is_light():
    modules = "references.catalogue references.check plots.datasets plots.pathways"
    imports = "; ".join(f"import steadycell.{name}" for name in modules.split())
    heavy = "{'numba', 'scanpy', 'sklearn', 'anndata'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"import sys; {imports}; assert not {heavy}"], check=True)
