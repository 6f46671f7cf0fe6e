"""Every route of the OpenAPI description, tried by everyone who should get nothing from it."""

import re
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from steadycell.client import ApiError
from steadycell_server.schema import METADATA
from tests.server.bench import QUESTION, Bench

SECRET = "confidential"
OPEN = {"GET /health", "GET /ready", "OPTIONS /uploads"}
OPEN |= {"POST /session", "POST /password", "POST /password-check"}
# These name nothing of anyone else's, and act on the caller's own account.
PERSONAL = {"GET /me", "PUT /me/password", "DELETE /session", "GET /tokens", "POST /tokens"}
PERSONAL |= {"GET /datasets", "GET /jobs", "GET /references", "GET /schemas"}
PERSONAL |= {"POST /example", "POST /uploads"}


@pytest.fixture(scope="module")
def world(tmp_path_factory, files):
    """One lab with one of everything."""
    with Bench(tmp_path_factory.mktemp("privacy")) as bench:
        lab, friend = bench.lab("ada", files), bench.user("friend")
        for dataset in (lab.cells, lab.bulk):
            lab.client.rename_dataset(dataset, SECRET)
        lab.client.save_reference(lab.bulk, SECRET)
        lab.client.annotate(lab.cells, SECRET, column="cell_type")
        job = lab.run(name=SECRET)
        lab.client.view(job, "annotations")
        lab.client.export_address(job, "labels")
        lab.client.check_bulk(bulk=lab.bulk)
        table = files.data.cells.obs.to_csv()
        tables = f"/datasets/{lab.cells}/annotation-tables"
        ids = {
            "dataset_id": lab.cells,
            "job_id": job,
            "table_id": lab.http.post(tables, files={"file": ("a.csv", table)}).json()["id"],
            "upload_id": lab.http.post("/uploads", headers={"Upload-Length": "0"}).json()["id"],
            "token_id": lab.client.tokens()[0]["id"],
            "user_id": lab.id,
            "role": "cells",
        }
        shared = {"datasets": lab.cells, "jobs": job}
        shares = {what: lab.client.share(what, item, "friend") for what, item in shared.items()}
        bench.drain()
        operations = [
            f"{method.upper()} {path.removeprefix('/api/v1')}"
            for path, methods in lab.http.get("/openapi.json").json()["paths"].items()
            for method in methods
        ]
        yield SimpleNamespace(**locals())


def request_for(world, operation):
    """A request that its owner could make."""
    method, path = operation.split()
    lab, what = world.lab, path.split("/")[1]
    names = {"tables": "de", "views": "annotations", "exports": "labels"}
    values = world.ids | {
        "name": next((name for part, name in names.items() if f"/{part}/" in path), None),
        "item_id": world.shared.get(what),
        "share_id": world.shares.get(what, {}).get("id"),
    }
    if path.endswith("/reference"):
        values["dataset_id"] = lab.bulk
    job = {"analysis": "de", "cells": lab.cells, "bulk": lab.bulk, "parameters": QUESTION}
    chunk = {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
    extras = {
        "POST /datasets": {"data": {"kind": "bulk", "upload": values["upload_id"]}},
        "POST /jobs": {"json": job},
        "POST /job-check": {"json": job},
        "GET /bulk-check": {"params": {"bulk": lab.bulk}},
        "POST /datasets/{dataset_id}/read": {"json": {}},
        "POST /datasets/{dataset_id}/annotations": {"json": {"name": "x", "column": "cell_type"}},
        "DELETE /datasets/{dataset_id}/annotations": {"params": {"name": SECRET}},
        "POST /datasets/{dataset_id}/annotation-tables": {"files": {"file": ("a.csv", "a,b")}},
        "PATCH /uploads/{upload_id}": {"headers": chunk},
        "PATCH /admin/users/{user_id}": {"json": {"disabled": True}},
        "POST /admin/users": {"json": {"name": "intruder"}},
    }
    extra = extras.get(operation, {"json": {"name": "x"}} if method in ("PATCH", "PUT") else {})
    if path.endswith("gene.parquet"):
        extra = {"params": {"gene": "SIM00001"}}
    return {"method": method, "url": path.format(**values), **extra}


def everything_stored(bench):
    with bench.site.db.read() as db:
        rows = {name: db.execute(select(table)).all() for name, table in METADATA.tables.items()}
    return rows, bench.stored_files()


def answers(world, http, operations):
    return {one: http.request(**request_for(world, one)) for one in operations}


def guarded(world):
    return [one for one in world.operations if one not in OPEN | PERSONAL]


def test_the_walk_reaches_the_data_when_its_owner_makes_it(world):
    assert set(world.operations) >= OPEN | PERSONAL
    reading = [one for one in guarded(world) if re.match("(GET|HEAD) /(?!admin)", one)]
    got = answers(world, world.lab.http, reading)
    assert len(got) > 20
    assert {one for one, answer in got.items() if answer.status_code != 200} == set()


@pytest.mark.parametrize("token", [None, "0" * 48])
def test_a_stranger_gets_nothing(world, token):
    before = everything_stored(world.bench)
    got = answers(world, world.bench.http(token), set(world.operations) - OPEN)
    assert {answer.status_code for answer in got.values()} == {401}
    assert everything_stored(world.bench) == before


@pytest.mark.parametrize("admin", [False, True])
def test_another_user_can_neither_read_nor_change(world, admin):
    other = world.bench.user(f"other {admin}", admin=admin)
    before = everything_stored(world.bench)
    tried = [one for one in guarded(world) if not (admin and "/admin/" in one)]
    got = answers(world, other.http, tried)
    assert {one: answer.status_code for one, answer in got.items()} == {
        one: 403 if "/admin/" in one else 404 for one in tried
    }
    lists = [one for one in PERSONAL | OPEN | {"GET /admin/overview"} if one.startswith("GET")]
    for answer in [*got.values(), *answers(world, other.http, lists).values()]:
        assert not re.search(f"{SECRET}|{world.lab.cells}|{world.job}", answer.text)
    assert other.client.jobs(dataset=world.lab.cells) == []
    assert everything_stored(world.bench) == before


def test_ids_in_a_body_are_checked_like_those_in_a_path(world, files):
    other, lab = world.bench.lab("third", files), world.lab
    own = {"analysis": "de", "cells": other.cells, "bulk": other.bulk, "parameters": QUESTION}
    own_job = other.ask()
    for role in ("cells", "bulk", "cells_b", "bulk_b", "gene_sets"):
        assert other.http.post("/jobs", json=own | {role: lab.cells}).status_code == 404
        assert other.http.post(f"/jobs/{own_job}/rerun", json={role: lab.cells}).status_code == 404
    by_name = other.http.post("/jobs", json=own | {"bulk": None, "tissue": SECRET})
    assert "no tissue or reference" in by_name.json()["message"]
    for method, address, request in [
        ("GET", "/bulk-check", {"params": {"bulk": other.bulk, "cells": lab.cells}}),
        ("POST", "annotations", {"json": {"name": "x", "job": world.job, "column": "cell"}}),
        ("POST", "annotation-tables", {"data": {"upload": world.ids["upload_id"]}}),
        ("GET", f"annotation-tables/{world.ids['table_id']}", {}),
        ("DELETE", f"shares/{world.shares['datasets']['id']}", {}),
    ]:
        address = address if address[0] == "/" else f"/datasets/{other.cells}/{address}"
        assert other.http.request(method, address, **request).status_code == 404
    other.client.delete_job(own_job)


@pytest.mark.parametrize("by", ["name", "link"])
def test_a_share_gives_reading_alone(world, by):
    http = world.friend.http
    if by == "link":
        http = world.bench.http()
        for what, item in world.shared.items():
            arrived = http.get(world.lab.client.share(what, item)["url"])
            assert arrived.headers["Location"] == f"/{what}/{item}"
    before = everything_stored(world.bench)
    got = answers(world, http, guarded(world))
    allowed = {one for one, answer in got.items() if answer.is_success}
    assert allowed == {
        one
        for one in got
        if re.match(r"GET /(jobs|datasets)/", one)
        and not re.search("shares|dependents|annotation-tables", one)
    }
    assert {got[one].status_code for one in got.keys() - allowed} <= {401, 403, 404}
    assert everything_stored(world.bench) == before


def test_a_revoked_link_gives_nothing(world):
    share = world.lab.client.share("jobs", world.job)
    browser, script = world.bench.http(), world.bench.http(share["url"].partition("link=")[2])
    browser.get(share["url"])
    for holder in (browser, script):
        assert holder.get(f"/jobs/{world.job}").json()["access"] == "read"
        assert holder.get(f"/datasets/{world.lab.cells}").status_code == 404
    assert all(listed["url"] is None for listed in world.lab.client.shares("jobs", world.job))
    world.lab.client.revoke_share("jobs", world.job, share["id"])
    for holder in (browser, script):
        assert holder.get(f"/jobs/{world.job}/tables/de.csv").status_code == 401


def test_a_result_on_shared_cells_gives_no_way_back_to_them(world, files, tmp_path):
    owner, guest = world.lab, world.bench.lab("guest", files)
    share = owner.client.share("datasets", owner.cells, "guest")
    guest.cells = owner.cells
    job = guest.run()
    guest.client.export(job, "h5ad", tmp_path / "cells.h5ad")
    owner.client.revoke_share("datasets", owner.cells, share["id"])
    assert len(guest.client.result(job).tables["de"]) > 100
    for attempt in (
        lambda: guest.client.export(job, "h5ad", tmp_path / "cells.h5ad"),
        lambda: guest.client.job_gene_values(job, "SIM00001"),
        lambda: guest.client.change_job(job, parameters={"samples": 9}),
    ):
        with pytest.raises(ApiError, match="no longer shared"):
            attempt()
