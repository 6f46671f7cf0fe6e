import gzip
import hashlib
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import steadycell
from steadycell.client import ApiError, PendingError, RefusedError
from steadycell.io.write import write_sample
from tests.outside import Reply, gct, outside_server
from tests.server.bench import QUESTION


def test_an_upload_is_described_and_its_original_kept(bench, lab, files):
    cells, content = lab.client.dataset(lab.cells), files.cells.read_bytes()
    assert (cells["name"], cells["n_observations"], cells["n_genes"]) == ("cells.h5ad", 240, 150)
    assert cells["description"]["total_counts"] == files.data.cells.X.sum()
    assert cells["files"][0]["sha256"] == hashlib.sha256(content).hexdigest()
    assert (bench.storage.originals(lab.cells) / "cells.h5ad").read_bytes() == content
    assert lab.client.me()["used_bytes"] > len(content)
    assert [one["id"] for one in lab.client.datasets(kind="bulk")] == [lab.bulk]

    totals = np.asarray(files.data.cells.X.sum(axis=1)).ravel()
    assert lab.client.qc(lab.cells)["total_counts"].tolist() == totals.tolist()
    counts = files.data.cells[:, "SIM00010"].X.toarray().ravel()
    values = lab.client.gene_values(lab.cells, "sim00010")["value"]
    np.testing.assert_allclose(values, np.log1p(counts / totals * 1e4), rtol=1e-6)
    assert lab.client.genes(lab.cells, "m0001", limit=2) == ["SIM00010", "SIM00011"]


def test_a_10x_folder_arrives_as_a_folder_loose_files_or_a_zip(bench, files, tmp_path):
    ada, folder = bench.user("ada"), tmp_path / "filtered"
    write_sample(steadycell.read_cells(files.cells), folder, "10x")
    (folder / "annotations.csv").unlink()
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"outs/{path.name}")
    loose = [("file", (path.name, path.read_bytes())) for path in folder.iterdir()]
    posted = ada.http.post("/datasets", data={"kind": "cells"}, files=loose).json()
    read = [
        ada.client.wait_until_read(posted["id"]),
        ada.client.upload("cells", folder),
        ada.client.upload("cells", tmp_path / "run.zip"),
    ]
    assert {one["description"]["total_counts"] for one in read} == {files.data.cells.X.sum()}
    assert [one["name"] for one in read[1:]] == ["filtered", "run.zip"]
    assert not any(path.parts[0] == "uploads" for path in bench.stored_files())


def test_reading_again_leaves_earlier_jobs_as_they_were(lab):
    job = lab.run()
    lab.client.read_again(lab.cells, {"layer": "absent"})
    with pytest.raises(ApiError, match="being read"):
        lab.client.read_again(lab.cells, {})
    with pytest.raises(RefusedError, match="absent"):
        lab.client.wait_until_read(lab.cells)

    lab.client.read_again(lab.cells, {"min_counts": 2000})
    assert 20 < lab.client.wait_until_read(lab.cells)["n_observations"] < 240
    assert len(lab.client.view(job, "annotations")) == 240


def test_a_job_keeps_the_annotations_that_it_was_asked_with(lab, files, tmp_path):
    names = files.data.cells.obs_names
    lab.client.annotate(lab.cells, "mine", column="cell_type", rename={"type_1": "10"})
    found = lab.client.annotate(lab.cells, "mine", labels=dict.fromkeys(names[:50], "9"))
    sizes = found["description"]["annotations"]["mine"]
    assert (list(sizes), sizes["9"]) == (["9", "10", "type_2", "type_3"], 50)

    question = {"group_by": "mine", "groups": []}
    job = lab.ask(**question)
    assert lab.client.remove_annotation(lab.cells, "mine")["added_annotations"] == []
    assert lab.client.wait(job)["annotation_files"] == ["cells"]

    # What the report's command would do with the downloaded annotations.
    table = lab.client.download_annotations(job, "cells", tmp_path / "annotations.csv")
    again = QUESTION | question | {"samples": 4, "workers": 1, "out": tmp_path}
    steadycell.de(files.cells, files.bulk, annotations=table, **again)
    assert lab.http.get(f"/jobs/{job}/tables/de.csv").content == (tmp_path / "de.csv").read_bytes()


def test_labels_that_do_not_fit_are_refused_and_change_nothing(lab):
    for request, message in [
        ({"labels": {"nobody": "x"}}, "'nobody'"),
        ({"column": "absent"}, "Choose from: 'cell_type'"),
        ({"column": "cell_type", "rename": {"type_9": "x"}}, "no level 'type_9'"),
        ({}, "Give 'labels'"),
    ]:
        with pytest.raises(RefusedError, match=message):
            lab.client.annotate(lab.cells, "mine", **request)
    assert lab.client.dataset(lab.cells)["added_annotations"] == []


def test_clusters_become_groups_for_the_next_job(lab, files):
    clustered = lab.run("subsample", resolutions=[0.5])
    assert lab.client.job(clustered)["bulk"] is None
    lab.client.annotate(lab.cells, "named", job=clustered, column="cluster", rename={"0": "B"})
    clusters = lab.client.result(clustered).tables["cells"]["cluster"].astype(str)
    named = lab.client.annotations(lab.cells)["named"]
    assert named.tolist() == clusters.replace("0", "B").tolist()
    assert (
        lab.client.result(lab.run(group_by="named", groups=["B", "1"])).facts["n_significant"] > 0
    )

    other = lab.client.upload("cells", files.cells)["id"]
    with pytest.raises(RefusedError, match="other cells"):
        lab.client.annotate(other, "named", job=clustered, column="cluster")


def test_tables_add_annotations_and_sample_sheets(bench, lab, files, tmp_path):
    names = files.data.cells.obs_names
    labels = pd.DataFrame({"side": np.resize(["left", "right", "NA"], len(names))}, index=names)
    labels.iloc[:9:-1].to_csv(tmp_path / "labels.csv", sep=";")
    added = lab.client.annotate_from_table(lab.cells, tmp_path / "labels.csv")
    assert added["columns"] == ["side"]
    assert "no row for 10 of 240" in " ".join(added["notes"])
    stored = lab.client.annotations(lab.cells)["side"]
    assert stored[:10].isna().all()
    assert stored[10:].tolist() == labels["side"].iloc[10:].tolist()
    with pytest.raises(RefusedError, match="names match"):
        lab.client.annotate_from_table(lab.bulk, tmp_path / "labels.csv")

    sheet = pd.DataFrame({"site": ["a"] * 10 + ["b"] * 2}, index=files.data.bulk.columns)
    address = f"/datasets/{lab.bulk}/annotation-tables"
    started = lab.http.post(address, files={"file": ("sheet.csv", sheet.to_csv())}).json()
    assert lab.http.get(f"{address}/{started['id']}").status_code == 202
    bench.drain()
    assert lab.http.get(f"{address}/{started['id']}").json()["columns"] == ["site"]
    with pytest.raises(RefusedError, match="group 'b' has 2 samples"):
        lab.ask(bulk_group_by="site", bulk_group="b")
    check = lab.client.check_bulk(bulk=lab.bulk, cells=lab.cells, group_by="site", group="a")
    assert sum(group["n_used"] for group in check["groups"]) == 10
    assert check["match"]["n_matched"] == 150


def test_deleting_a_data_set_names_its_results_and_then_removes_all_trace(bench, lab):
    job = lab.run(name="Figure 2")
    lab.client.view(job, "annotations")
    lab.client.check_bulk(bulk=lab.bulk, cells=lab.cells)
    assert [one["id"] for one in lab.client.dependents(lab.cells)["jobs"]] == [job]
    with pytest.raises(ApiError, match="also deletes these results: 'Figure 2'"):
        lab.client.delete_dataset(lab.cells)
    lab.client.delete_dataset(lab.cells, with_results=True)
    assert lab.client.jobs() == []
    assert {work.dataset_id for work in bench.work()} == {lab.bulk}
    assert {path.parts[:2] for path in bench.stored_files()} == {("datasets", lab.bulk)}


def test_the_example_is_made_once_for_each_user(bench):
    ada = bench.user("ada")
    example = ada.client.example()
    cells = ada.client.wait_until_read(example["cells"]["id"])
    assert cells["example"] and "simulated" in cells["name"]
    assert {"cell_type", "condition"} <= set(cells["description"]["annotations"])
    assert ada.client.wait_until_read(example["bulk"]["id"])["n_observations"] == 40
    assert ada.client.example()["cells"]["id"] == cells["id"]
    assert bench.user("grace").client.example()["cells"]["id"] != cells["id"]


def test_a_saved_reference_is_private_until_an_administrator_publishes_it(bench, lab, files):
    admin = bench.lab("admin", files, admin=True)
    with pytest.raises(ApiError, match="Only an administrator"):
        lab.client.save_reference(lab.bulk, "Ours", published=True)
    with pytest.raises(ApiError, match="already is"):
        lab.client.save_reference(lab.bulk, "whole blood")
    request = {"cells": lab.cells, "tissue": "core blood", "parameters": QUESTION | {"samples": 4}}
    admin.client.save_reference(admin.bulk, "Core Blood", suggested_scale=0.8)
    with pytest.raises(RefusedError, match="no tissue or reference"):
        lab.client.submit("de", **request)

    admin.client.save_reference(admin.bulk, "Core Blood", suggested_scale=0.8, published=True)
    offered = lab.client.references()
    assert (len(offered), offered[0]["suggested_scale"]) == (55, 0.8)
    job = lab.client.wait(lab.client.submit("de", **request)["id"])
    assert (job["tissue"], job["bulk"]) == ("Core Blood", None)
    tables = [lab.http.get(f"/jobs/{one}/tables/de.csv").content for one in (job["id"], lab.run())]
    assert tables[0] == tables[1]
    assert lab.http.get(f"/datasets/{admin.bulk}").status_code == 404
    assert admin.client.dependents(admin.bulk) == {"jobs": [], "other_users_jobs": 1}


def test_a_tissue_is_downloaded_once_and_tried_again_after_a_failure(
    bench, lab, files, tmp_path, monkeypatch
):
    pages = {"/liver.gct.gz": [Reply(gzip.compress(b"<html>Sorry</html>")), gct(files.data.bulk)]}
    monkeypatch.setenv("STEADYCELL_REFERENCE_DIR", str(tmp_path / "references"))
    with outside_server(pages) as outside:
        monkeypatch.setenv("STEADYCELL_GTEX_URL", outside.url + "/{slug}.gct.gz")
        with pytest.raises(RefusedError, match="Could not download"):
            lab.client.check_bulk(tissue="Liver")
        monkeypatch.setattr("steadycell_server.work.requested._RETRY_SECONDS", 0)
        with pytest.raises(PendingError):
            lab.client.check_bulk(tissue="Liver", wait=0)
        assert len(lab.client.check_bulk(tissue="liver")["samples"]) == 12
        request = {"cells": lab.cells, "tissue": "Liver", "parameters": QUESTION | {"samples": 4}}
        job = lab.client.wait(lab.client.submit("de", **request)["id"])["id"]
    assert len(outside.asked) == 2
    tables = (lab.http.get(f"/jobs/{one}/tables/de.csv").content for one in (job, lab.run()))
    pd.testing.assert_frame_equal(*(pd.read_csv(io.BytesIO(table)) for table in tables))
