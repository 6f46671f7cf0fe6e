import io
import zipfile

import anndata
import pandas as pd
import pytest

import steadycell
from steadycell.client import ApiError, PendingError, RefusedError
from steadycell_server.jobs import state
from steadycell_server.work.models import Work
from steadycell_worker import jobs as job_steps
from tests.server.bench import QUESTION


def table_of(lab, job, name="de"):
    answer = lab.http.get(f"/jobs/{job}/tables/{name}.csv")
    assert answer.status_code == 200, answer.text
    return answer.content


def until_partial(bench, lab, job):
    while lab.client.job(job)["result_id"] is None:
        assert bench.step()


def post_file(user, kind, name, content):
    return user.http.post("/datasets", data={"kind": kind}, files={"file": (name, content)}).json()


def test_a_job_waits_for_data_sets_that_are_still_being_read(bench, files):
    ada = bench.user("ada")
    cells = post_file(ada, "cells", "cells.h5ad", files.cells.read_bytes())
    bulk = post_file(ada, "bulk", "bulk.csv", files.bulk.read_bytes())
    broken = post_file(ada, "bulk", "notes.csv", b"nothing to count here")
    assert cells["status"] == "reading"

    def submit(bulk, **changes):
        parameters = QUESTION | {"samples": 2} | changes
        return ada.client.submit("de", cells=cells["id"], bulk=bulk["id"], parameters=parameters)

    good, misspelt, doomed = submit(bulk), submit(bulk, groups=["type_1", "B"]), submit(broken)
    assert [job["queue_position"] for job in (good, misspelt, doomed)] == [1, 2, 3]
    assert [bench.claim().kind for _ in range(3)] == ["read"] * 3
    assert bench.claim() is None
    with bench.site.db.write() as db:
        db.query(Work).update({"status": "waiting"})

    assert ada.client.wait(good["id"])["status"] == "done"
    with pytest.raises(RefusedError, match=r"no level 'B'\. Choose from: 'type_1'"):
        ada.client.wait(misspelt["id"])
    with pytest.raises(RefusedError, match=r"'notes\.csv' could not be read") as refusal:
        ada.client.wait(doomed["id"])
    assert str(bench.storage.root) not in str(refusal.value)


def test_a_job_that_cannot_work_is_refused_before_it_is_queued(bench, lab):
    good = {"analysis": "de", "cells": lab.cells, "bulk": lab.bulk, "parameters": QUESTION}
    for change, message in [
        ({"parameters": QUESTION | {"groups": ["type_1", "B"]}}, "Choose from: 'type_1'"),
        ({"parameters": QUESTION | {"group_by": "kind"}}, "Choose from: 'cell_type'"),
        ({"parameters": QUESTION | {"sample": 5}}, "no such setting"),
        ({"parameters": QUESTION | {"samples": 0}}, "samples: "),
        ({"analysis": "pseudotime"}, "Choose from: de, cluster"),
        ({"bulk": None}, "needs a bulk data set or a tissue"),
        ({"tissue": "Liver"}, "not both"),
        ({"bulk": None, "tissue": "Livre"}, "Did you mean 'Liver'"),
        ({"cells": lab.bulk}, "was uploaded as bulk, and this needs cells"),
        ({"cell": lab.cells}, "cell: Extra inputs"),
    ]:
        for route in ("/jobs", "/job-check"):
            answer = lab.http.post(route, json=good | change)
            assert (answer.status_code, answer.json()["code"]) == (422, 422)
            assert message in answer.json()["message"]
    assert lab.http.post("/job-check", json=good).json()["n_cells"] == 240

    bench.settings.worker_memory = 10**8
    answer = lab.http.post("/jobs", json=good)
    assert "a worker has 100.0 MB. Use fewer" in answer.json()["message"]
    assert lab.client.jobs() == []


def test_a_partial_result_says_so_and_can_be_cancelled_and_resumed(bench, lab):
    whole = table_of(lab, lab.run(samples=20))
    job = lab.ask(samples=20)
    assert lab.http.get(f"/jobs/{job}/tables/de.csv").status_code == 409
    with pytest.raises(PendingError):
        lab.client.view(job, "embedding", wait=0)
    assert not bench.work(kind="view")

    until_partial(bench, lab, job)
    assert lab.client.job(job)["seconds_left"] >= 0
    assert lab.client.cancel(job)["status"] == "cancelled"
    bench.drain()
    stopped = lab.client.job(job)
    assert (stopped["status"], stopped["draws_done"]) == ("cancelled", 4)
    assert lab.client.result(job).partial_notice == "Partial result: 4 of 20 draws."
    disposition = lab.http.get(f"/jobs/{job}/tables/de.csv").headers["Content-Disposition"]
    assert "de.partial.csv" in disposition

    lab.client.change_job(job, parameters={"samples": 20})
    assert lab.client.wait(job)["status"] == "done"
    assert table_of(lab, job) == whole


def test_added_samples_and_new_thresholds_draw_nothing_twice(bench, lab):
    job = lab.run(samples=6)
    earlier = lab.client.result(job)
    lab.client.change_job(job, parameters={"samples": 44})
    lab.client.wait(job)
    assert lab.client.change_job(job, parameters={"alpha": 0.2})["status"] == "running"
    assert lab.client.wait(job)["parameters"]["alpha"] == 0.2

    drawn = [index for work in bench.work(kind="block") for index in work.details["draws"]]
    assert sorted(drawn) == list(range(44))
    assert table_of(lab, job) == table_of(lab, lab.run(samples=44, alpha=0.2))
    assert "stable" not in set(earlier.tables["de"]["verdict"])
    with pytest.raises(RefusedError, match="Changing seed needs a rerun"):
        lab.client.change_job(job, parameters={"seed": 1})
    with pytest.raises(RefusedError, match="none removed"):
        lab.client.change_job(job, parameters={"samples": 5})


def test_a_summary_under_old_settings_does_not_end_the_job(bench, lab, monkeypatch):
    job = lab.ask()
    summarise = job_steps.shape.summarise

    def change_meanwhile(*arguments):
        monkeypatch.undo()
        lab.client.change_job(job, parameters={"alpha": 0.3})
        return summarise(*arguments)

    monkeypatch.setattr(job_steps.shape, "summarise", change_meanwhile)
    lab.client.wait(job)
    assert lab.client.result(job).parameters["alpha"] == 0.3


def test_a_second_question_reuses_the_fit_made_at_upload(bench, lab):
    bench.drain()
    fits = {path: path.stat().st_ino for path in bench.storage.root.glob("cache/*/marginals*.npz")}
    assert len(fits) == 1
    lab.run()
    lab.run(groups=["type_2", "type_3"])
    after = {path: path.stat().st_ino for path in bench.storage.root.glob("cache/*/marginals*.npz")}
    assert after == fits


def test_a_bulks_fit_is_reused_and_goes_with_that_bulk(bench, lab):
    def fits(kind):
        return {path.stat().st_ino for path in bench.storage.root.glob(f"cache/*/{kind}-*.npz")}

    lab.run()
    first = fits("bulk")
    lab.run(groups=["type_2", "type_3"])
    assert len(first) == 1 and fits("bulk") == first
    lab.client.delete_dataset(lab.bulk, with_results=True)
    assert not fits("bulk") and fits("marginals")


def test_views_and_exports_equal_the_librarys(bench, lab, files, tmp_path):
    job = lab.run()
    served = lab.client.result(job)
    local = steadycell.de(files.cells, files.bulk, samples=4, workers=1, **QUESTION)
    for name, query in [("embedding", {}), ("expression", {"gene": "sim00002", "samples": 1})]:
        pd.testing.assert_frame_equal(served.view(name, **query), local.view(name, **query))
    served.view("embedding")
    assert len(bench.work(kind="view")) == 2
    with pytest.raises(RefusedError, match="no gene named 'CD3D'"):
        served.view("expression", gene="CD3D")
    real = local.view("expression", gene="SIM00002", samples=0)["real"]
    assert lab.client.job_gene_values(job, "sim00002")["value"].tolist() == real.tolist()

    served.export("samples", tmp_path / "served.h5ad", first=3)
    local.export("samples", tmp_path / "local.h5ad", first=3)
    ours, theirs = (anndata.read_h5ad(tmp_path / f"{name}.h5ad") for name in ("served", "local"))
    assert (ours.X != theirs.X).nnz == 0
    served.export("samples", tmp_path / "two.zip", count=2, format="10x")
    assert "sample_002/matrix.mtx.gz" in zipfile.ZipFile(tmp_path / "two.zip").namelist()
    served.export("report", tmp_path / "report.html")
    assert "--cells cells.h5ad" in (tmp_path / "report.html").read_text()


def test_rerun_rename_search_and_delete(bench, lab):
    first = lab.run(seed=3)
    second = lab.client.rerun(first, parameters={"scale": 0.5}, name="Étude 100%")
    assert (second["parameters"]["seed"], second["parameters"]["scale"]) == (3, 0.5)
    lab.client.change_job(first, name="First try")
    assert [job["id"] for job in lab.client.jobs()] == [second["id"], first]
    for search, found in [("éTUDE", second["id"]), ("%", second["id"]), ("try first", first)]:
        assert [job["id"] for job in lab.client.jobs(search=search)] == [found]
    for job in (first, second["id"]):
        lab.client.delete_job(job)
    assert not any(path.parts[0] == "jobs" for path in bench.stored_files())
    assert not bench.work(job_id=second["id"])
    with pytest.raises(ApiError, match="no such job"):
        lab.client.job(first)


def test_two_uploads_and_gene_sets(bench, lab, files, tmp_path):
    cells = files.data.cells
    inputs = {}
    for role, condition in (("cells", "treated"), ("cells_b", "control")):
        path = tmp_path / f"{condition}.h5ad"
        cells[cells.obs["condition"] == condition].copy().write_h5ad(path)
        inputs[role] = path
    inputs["gene_sets"] = tmp_path / "sets.gmt"
    inputs["gene_sets"].write_text("\t".join(["first", "", *cells.var_names[:40]]))
    ids = {
        role: lab.client.upload(role.removesuffix("_b"), path)["id"]
        for role, path in inputs.items()
    }
    assert lab.client.dataset(ids["gene_sets"])["description"]["n_sets"] == 1

    parameters = {"groups": ["treated", "control"], "samples": 40}
    job = lab.client.submit("de", bulk=lab.bulk, parameters=parameters, **ids)["id"]
    lab.client.wait(job)
    steadycell.de(bulk=files.bulk, out=tmp_path / "out", workers=1, **inputs, **parameters)
    for name in ("de", "pathways"):
        assert table_of(lab, job, name) == (tmp_path / "out" / f"{name}.csv").read_bytes()
    assert len(lab.client.view(job, "annotations")) == cells.n_obs

    lab.client.delete_dataset(ids["cells_b"], with_results=True)
    assert not any(ids["cells_b"] in str(path) for path in bench.stored_files())


def test_results_of_another_version_stay_readable_and_are_never_extended(bench, lab, monkeypatch):
    done, waiting = lab.run(), lab.ask(seed=1)
    bench.step()
    monkeypatch.setattr(state, "ALGORITHM_VERSION", state.ALGORITHM_VERSION + 1)
    assert len(pd.read_csv(io.BytesIO(table_of(lab, done)))) > 100
    with pytest.raises(RefusedError, match="computes differently"):
        lab.client.change_job(done, parameters={"samples": 8})
    with pytest.raises(RefusedError, match="computes differently"):
        lab.client.wait(waiting)
