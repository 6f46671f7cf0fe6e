"""The compose file, its services behind nginx under a sub-path, and their backup."""

import json
import os
import re
import shutil
import stat
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import sync_playwright
from sqlalchemy import text

from steadycell.client import ApiError, Client
from steadycell.simulation import write_example
from steadycell_server.accounts import users
from steadycell_server.database import Database
from steadycell_server.settings import Settings
from tests.browser.visitor import JOB_MILLISECONDS, Visitor, launch
from tests.facility.services import free_ports, nginx
from tests.facility.sites import compose_config, composed
from tests.facility.studies import Lab, Trap, tables
from tests.serving import PASSWORD, STEADYCELL, wait_for
from tests.support import ROOT, program

REQUIRED = {
    "STEADYCELL_PUBLIC_URL": "https://example.org/steadycell",
    "POSTGRES_PASSWORD": "one",
    "REDIS_PASSWORD": "two",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployment")
    trap, (port,) = Trap(folder), free_ports(1)
    public_url = f"http://127.0.0.1:{port}/steadycell"
    with (
        composed(folder, public_url=public_url, **trap.settings) as site,
        nginx(folder / "nginx", port, site.port),
    ):
        site.trap, site.public_url, site.lab = trap, public_url, Lab(site, "ada")
        site.job = site.lab.submit()
        site.tables = tables(public_url, site.lab.account.token, site.job)
        yield site


def refusal(site, *arguments, **variables):
    environment = site.environment | {f"STEADYCELL_{k}": str(v) for k, v in variables.items()}
    done = subprocess.run(
        [STEADYCELL, *arguments], env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("name", REQUIRED)
def test_no_secret_has_a_default(tmp_path, name):
    config = compose_config(tmp_path, REQUIRED | {name: ""})
    assert config.returncode != 0
    assert name in config.stderr


def test_only_the_web_port_is_published_and_workers_scale(tmp_path):
    config = compose_config(tmp_path, REQUIRED | {"WORKERS": 5, "WORKER_GB": 8})
    assert (config.returncode, config.stderr) == (0, "")
    services = json.loads(config.stdout)["services"]
    ports = [
        (name, port["host_ip"], port["target"])
        for name, service in services.items()
        for port in service.get("ports", [])
    ]
    assert ports == [("web", "127.0.0.1", 8000)]
    worker = services["worker"]
    assert worker["deploy"]["replicas"] == 5
    believed = Settings(worker_memory=worker["environment"]["STEADYCELL_WORKER_MEMORY"])
    assert believed.worker_memory == int(worker["deploy"]["resources"]["limits"]["memory"]) == 2**33
    assert worker["volumes"] == services["web"]["volumes"]


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/server.md").read_text()
    assert [name for name in Settings.model_fields if f"{name.upper()}`" not in manual] == []


def test_health_checks_pass_and_the_stores_need_their_passwords(site):
    assert all(map(site.is_healthy, ("web", "worker", "postgres", "redis")))
    ready = httpx.get(f"{site.public_url}/api/v1/ready", trust_env=False)
    assert ready.json() == {"status": "ready", "workers": 1}
    wrong = site.environment["STEADYCELL_DATABASE_URL"].replace("@", ":wrong@")
    assert "password authentication failed" in refusal(site, "worker-health", DATABASE_URL=wrong)
    address = urlsplit(site.environment["STEADYCELL_BROKER_URL"])
    ping = [program("redis-cli"), "-p", str(address.port), "ping"]
    assert b"NOAUTH" in subprocess.run(ping, capture_output=True).stdout


def test_a_write_to_postgresql_is_all_or_nothing_and_has_no_rival(site):
    password = site.passwords["POSTGRES_PASSWORD"]
    database = Database(site.environment["STEADYCELL_DATABASE_URL"].replace("@", f":{password}@"))
    locks = text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted")
    # psycopg sends a statement another way from its sixth use.
    for _ in range(8):
        with pytest.raises(KeyError), database.write() as db:
            users.create(db, "half made", admin=False)
            assert db.scalar(locks) == 1
            raise KeyError
        with database.write() as db:
            assert db.scalar(locks) == 1
    database.engine.dispose()
    assert "half made" not in [user["name"] for user in site.client.overview()["users"]]


def test_events_pass_the_proxy_while_the_job_runs(site):
    with Client(site.public_url, site.lab.account.token) as client:
        with site.trap.set():
            events = client.events(site.lab.submit())
            site.trap.caught()
            assert next(state for state in events if state["draws_done"])["status"] == "running"
        assert list(events)[-1]["status"] == "done"


def test_curl_and_tus_uploads_pass_the_proxy(site, tmp_path):
    (tmp_path / "sets.gmt").write_text("pathway\t\t" + "\t".join(f"G{n}" for n in range(200_000)))
    token, api = site.lab.account.token, f"{site.public_url}/api/v1"
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
        files = {"file": ("sets.gmt", (tmp_path / "sets.gmt").read_bytes())}
        form = http.post(f"{api}/datasets", data={"kind": "gene_sets"}, files=files)
        assert form.json()["files"][0]["bytes"] > 2**20  # nginx's default limit
        begun = http.post(f"{api}/uploads", headers={"Upload-Length": "5"})
        offset = http.head(begun.url.join(begun.headers["Location"])).headers["Upload-Offset"]
        assert offset == "0"


def test_from_an_invitation_to_a_shared_result_and_no_secret_in_a_log(site, tmp_path):
    write_example(tmp_path)
    invitation = site.client.invite("Grace")["url"]
    executable = program("chromium")
    with sync_playwright() as playwright:
        browser = launch(playwright, executable)
        grace = Visitor(browser, site.public_url)
        grace.open(invitation)
        grace.page.locator("input[type=password]").first.wait_for()
        for field in grace.page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        grace.page.keyboard.press("Enter")
        grace.click("New analysis", role="link")
        grace.sees("Your question")
        grace.upload("cells", tmp_path / "cells.h5ad")
        grace.sees("900 cells", timeout=JOB_MILLISECONDS)
        grace.upload("bulk", tmp_path / "bulk.csv")
        grace.sees("of your 800 genes", timeout=JOB_MILLISECONDS)
        grace.click(re.compile("marker genes"), role="radio")
        grace.start_analysis()
        grace.wait_until_done()
        (cookie,) = grace.context.cookies()
        assert (cookie["path"], cookie["httpOnly"]) == ("/steadycell", True)

        link = site.lab.client.share("jobs", site.job)["url"]
        reviewer = Visitor(browser, site.public_url)
        reviewer.open(link)
        reviewer.plot("intervals")
        assert reviewer.page.url.startswith(f"{site.public_url}/jobs/{site.job}")
        assert grace.problems == reviewer.problems == []

    logs = "".join(path.read_text() for path in site.folder.rglob("*.log"))
    assert f"block job={site.job}" in logs
    private = [PASSWORD, cookie["value"], site.lab.account.token, *site.passwords.values()]
    private += [address.rpartition("=")[2] for address in (invitation, link)]
    assert [word for word in [*private, "SIM00", "type_1", "cells.h5ad"] if word in logs] == []


@pytest.fixture(scope="module")
def backup(site):
    """Made while a job is half done, whose id it has as its name."""
    with site.trap.set():
        folder = site.folder / site.lab.submit()
        site.trap.caught()
        site.command("backup", folder)
    return folder


def test_a_backup_restores_results_accounts_and_a_running_job(site, backup, tmp_path):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    token = site.lab.account.token
    assert token not in (backup / "database.json").read_text()
    with composed(tmp_path, restore=backup) as new, Client(new.url, token) as ada:
        assert tables(new.url, token, site.job) == site.tables
        assert tables(new.url, token, backup.name) == site.tables
        assert f"block job={backup.name}" in new.log.read_text()
        cells = site.lab.inputs["cells"]
        assert ada.dataset(cells) == site.lab.client.dataset(cells)
        assert ada.sign_in("ada", PASSWORD)
        with pytest.raises(ApiError, match="no such job"):
            Client(new.url, site.admin.token).job(site.job)


def test_restoring_overwrites_nothing_and_notices_a_damaged_backup(site, backup, tmp_path):
    assert "already has users" in refusal(site, "restore", backup)
    site.lab.client.wait(site.lab.submit(samples=1))
    new_database = f"sqlite:///{tmp_path / 'new.sqlite'}"
    assert "would lose them" in refusal(site, "restore", backup, DATABASE_URL=new_database)
    damaged = shutil.copytree(backup, tmp_path / "damaged")
    os.truncate(next(damaged.rglob("counts.h5")), 100)
    said = refusal(site, "restore", damaged, DATABASE_URL="", DATA_DIR=tmp_path / "data")
    assert re.search("not a complete backup: .*counts.h5", said)


def test_a_data_folder_is_never_used_with_another_database(site, tmp_path):
    lost_database = f"sqlite:///{tmp_path / 'new.sqlite'}"
    assert "does not belong" in refusal(site, "web", "--port=0", DATABASE_URL=lost_database)
    assert "does not belong" in refusal(site, "backup", tmp_path / "b", DATA_DIR=tmp_path / "empty")
    with site.service("worker", tmp_path / "worker.log") as without_volume:
        without_volume.command += ["--data-dir", tmp_path / "empty"]
        without_volume.start()
        wait_for(lambda: "does not belong" in without_volume.log.read_text())
        assert len(site.client.overview()["workers"]) == 1
