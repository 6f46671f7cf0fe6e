"""The API as a whole: its errors, its description, and what it does with odd input."""

import io
import re

import hypothesis
import pandas as pd
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.server.bench import bearer

NAMES = ["<img src=x onerror=alert(1)>", "../../etc/x", "=SUM(A1)", 'a"b;\\c', "Müller’s T-cells 2"]


def test_every_error_has_one_shape(bench):
    ada, json = bench.user("ada"), {"Content-Type": "application/json"}
    for answer, status in [
        (bench.http().get("/nothing"), 404),
        (bench.http().get(f"{bench.url}/api"), 404),
        (bench.http().get("/jobs"), 401),
        (ada.http.put("/jobs"), 405),
        (ada.http.get("/jobs/%00"), 404),
        (ada.http.post("/jobs", content="analysis=de"), 422),
        (ada.http.post("/jobs", content="{", headers=json), 400),
        (ada.http.post("/jobs", content="[" * 100_000, headers=json), 400),
        (ada.http.post("/tokens", content=r'{"name": "\ud800"}', headers=json), 400),
        (ada.http.post("/tokens", json={"name": "a\r\nb"}), 422),
        (ada.http.post("/tokens", content=iter([b" " * 2**19] * 3), headers=json), 413),
        (ada.http.post("/datasets", data={"kind": "reads"}), 422),
        (ada.http.post("/datasets", data={"kind": "bulk", "options": "{"}), 422),
        (ada.http.get("/ready"), 503),
    ]:
        assert answer.status_code == status, answer.text
        assert answer.json() == {"code": status, "message": answer.json()["message"]}


def test_the_documentation_page_needs_no_other_host(bench):
    stranger = bench.http()
    page = stranger.get("/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(addresses) >= 3
    assert all(re.match("/api/", address) for address in addresses)
    assert {stranger.get(bench.url + address).status_code for address in addresses} == {200}
    assert '"validatorUrl": null' in page


def test_schemathesis_finds_no_server_error(bench, files):
    lab = bench.lab("ada", files, admin=True)
    job, bench.settings.lease_seconds = lab.run(), 3600
    bench.claim("a worker that makes the server ready")
    schemathesis.serializer.alias("application/offset+octet-stream", "application/octet-stream")
    schema = schemathesis.openapi.from_url(f"{bench.url}/api/v1/openapi.json")
    # With real ids, the generated requests get past the check of access.
    real = {"dataset_id": lab.cells, "job_id": job, "cells": lab.cells, "bulk": lab.bulk}
    real |= {"user_id": bench.user("grace").id}
    operations = [found.ok() for found in schema.get_all_operations()]
    operations.sort(key=lambda one: (one.method == "delete", -len(one.path), "dataset" in one.path))
    statuses = set()

    for operation in operations:
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @hypothesis.settings(
            max_examples=5,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=[hypothesis.Phase.generate],
        )
        @hypothesis.given(hypothesis.strategies.one_of(modes))
        def check(case):
            for part in (case.path_parameters, case.query, case.body):
                if isinstance(part, dict):
                    part.update({name: real[name] for name in part.keys() & real.keys()})
            if "item_id" in (case.path_parameters or {}):
                case.path_parameters["item_id"] = job if "/jobs/" in case.path else lab.cells
            answer = case.call(headers=bearer(lab.token))
            statuses.add(answer.status_code)
            case.validate_response(answer, checks=[not_a_server_error, response_schema_conformance])

        check()
        # An event stream closes only when its job has ended.
        lab.http.post(f"/jobs/{job}/cancel")
    assert len(operations) > 55
    assert {200, 201, 204, 404, 422} <= statuses


@pytest.fixture
def odd_lab(bench, files, tmp_path):
    cells, bulk = files.data.cells.copy(), files.data.bulk.copy()
    genes = dict(zip(bulk.sum(axis=1).nlargest(len(NAMES)).index, NAMES, strict=True))
    cells.var_names = [genes.get(gene, gene) for gene in cells.var_names]
    cells.obs["cell_type"] = cells.obs["cell_type"].cat.rename_categories({"type_1": "=1+1"})
    cells.write_h5ad(tmp_path / "cells.h5ad")
    samples = dict(zip(bulk.columns, NAMES, strict=False))
    bulk.rename(index=genes, columns=samples).to_csv(tmp_path / "bulk.csv")
    return bench.lab(
        "<b>ada</b>", type(files)(cells=tmp_path / "cells.h5ad", bulk=tmp_path / "bulk.csv")
    )


def test_odd_names_stay_text_in_answers_headers_and_exports(bench, odd_lab, files, tmp_path):
    lab = odd_lab
    job = lab.run(groups=["=1+1", "type_2"])
    for name in NAMES:
        assert lab.client.rename_dataset(lab.cells, name)["name"] == name
        assert lab.client.change_job(job, name=name)["name"] == name
        assert lab.client.genes(lab.cells, name) == [name]
        upload = lab.http.post("/datasets", data={"kind": "bulk"}, files={"file": (name, b"1")})
        stored = list(bench.storage.dataset(upload.json()["id"]).glob("files/**/*"))
        assert sum(path.is_file() for path in stored) == 1
    assert upload.json()["name"] == NAMES[-1]
    assert {*NAMES} <= {*lab.client.result(job).tables["de"]["gene"]}
    assert lab.client.annotations(lab.bulk)["sample"].iloc[2:5].tolist() == NAMES[2:]

    answer = lab.http.get(f"/jobs/{job}/tables/de.csv")
    assert answer.headers["Content-Disposition"] == 'attachment; filename="de.csv"'
    table = pd.read_csv(io.BytesIO(answer.content))
    assert {"'=SUM(A1)", *NAMES[:2], *NAMES[3:]} <= {*table["gene"]}
    assert {*table["group"]} == {"'=1+1"}
    workbook = lab.client.export(job, "xlsx", tmp_path / "tables.xlsx")
    assert {*NAMES} <= {*pd.read_excel(workbook, "de", engine="calamine")["gene"]}
    labels = lab.client.export(job, "labels", tmp_path / "labels.csv").read_text()
    assert ",'=1+1" in labels and ",=1+1" not in labels

    lab.client.export_address(job, "report")
    report = lab.http.get(f"/jobs/{job}/exports/report")
    assert NAMES[0] not in report.text
    assert report.headers["Content-Disposition"].startswith("attachment")
    refusal = lab.http.get(f"/jobs/{job}/gene.parquet", params={"gene": "<script>"})
    assert refusal.headers["Content-Type"] == "application/json"
    assert refusal.headers["X-Content-Type-Options"] == "nosniff"
