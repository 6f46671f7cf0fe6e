"""Migrations, clean-up, backups and settings."""

import os
import shutil
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from steadycell.errors import InputError
from steadycell_server.admin import backup
from steadycell_server.admin.clean_up import clean_up
from steadycell_server.schema import METADATA, migrate
from steadycell_server.settings import load_settings
from steadycell_server.work.dispatcher import Dispatcher
from steadycell_server.work.models import Work
from tests.server.bench import Bench


def grow_old(bench, days):
    then = time.time() - days * 86_400
    for path in bench.storage.root.rglob("*"):
        os.utime(path, (then, then))
    with bench.site.db.write() as db:
        db.query(Work).filter(Work.finished_at.is_not(None)).update({"finished_at": then})


def test_the_migrations_make_the_tables_of_the_models(bench):
    with bench.site.db.write() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), METADATA) == []
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer steadycell"):
        migrate(bench.site.db)


def test_clean_up_removes_only_what_is_unused_or_can_be_made_again(bench, lab, tmp_path):
    lab.client.annotate(lab.cells, "kept by a job", column="cell_type")
    job = lab.run(samples=12)
    lab.client.annotate(lab.cells, "passing", column="cell_type")
    lab.client.remove_annotation(lab.cells, "kept by a job")
    lab.client.read_again(lab.cells, {})
    bench.drain()
    lab.client.export(job, "labels", tmp_path / "before.csv")
    stray = bench.storage.job("0" * 24) / "prepared.npz"
    stray.parent.mkdir()
    stray.touch()

    young = bench.stored_files()
    clean_up(bench.site)
    assert bench.stored_files() == young

    grow_old(bench, days=30)
    used = lab.client.me()["used_bytes"]
    clean_up(bench.site)

    def count(pattern):
        return len(list(bench.storage.root.glob(pattern)))

    assert not stray.exists()
    assert count("cache/*/*.npz") == count("jobs/*/requested/*") == 0
    assert count("jobs/*/summaries/*") == 1
    assert count("datasets/*/added/*") == count(f"datasets/{lab.cells}/readings/*") == 2
    assert lab.client.me()["used_bytes"] < used
    after = lab.client.export(job, "labels", tmp_path / "after.csv")
    assert after.read_text() == (tmp_path / "before.csv").read_text()
    lab.client.change_job(job, parameters={"samples": 13})
    assert lab.client.wait(job)["draws_done"] == 13


def test_one_clean_up_is_queued_each_hour(bench):
    bench.user("admin", admin=True)
    dispatcher = Dispatcher(bench.site)
    for _ in range(2):
        dispatcher.dispatch()
        bench.drain()
    [first] = bench.work(kind="clean_up", status="done")
    with bench.site.db.write() as db:
        db.query(Work).update({"created_at": time.time() - 3601})
    dispatcher.dispatch()
    [second] = bench.work(kind="clean_up")
    assert (second.status, second.id != first.id) == ("waiting", True)


def test_a_backup_of_a_running_server_restores_everything(bench, lab, files, tmp_path, monkeypatch):
    done = lab.run(samples=12)
    table = lab.http.get(f"/jobs/{done}/tables/de.csv").content
    lab.client.annotate(lab.cells, "mine", column="cell_type")
    link = lab.client.share("jobs", done)["url"].partition("link=")[2]
    halfway = lab.ask(samples=12)
    for _ in range(3):
        bench.step()
    assert bench.claim().kind == "block"
    datasets, copytree = lab.client.datasets(), shutil.copytree

    def delete_meanwhile(*arguments, **keywords):
        monkeypatch.undo()
        lab.client.delete_dataset(lab.cells, with_results=True)
        return copytree(*arguments, **keywords)

    monkeypatch.setattr(shutil, "copytree", delete_meanwhile)
    backup.back_up(bench.site, tmp_path / "backup")
    with pytest.raises(InputError, match="not empty"):
        backup.back_up(bench.site, tmp_path / "backup")
    with pytest.raises(InputError, match="already has users"):
        backup.restore(bench.site, tmp_path / "backup")

    with Bench(tmp_path / "new") as new:
        with pytest.raises(InputError, match="not a complete backup"):
            backup.restore(new.site, tmp_path)
        backup.restore(new.site, tmp_path / "backup")
        client = new.client(lab.token)
        assert client.datasets() == datasets
        assert "mine" in client.annotations(lab.cells)
        assert new.http(link).get(f"/jobs/{done}/tables/de.csv").content == table
        client.wait(halfway)
        assert new.http(lab.token).get(f"/jobs/{halfway}/tables/de.csv").content == table


def test_settings_take_units_and_name_their_faults(monkeypatch):
    monkeypatch.setenv("STEADYCELL_QUOTA", "1.5 GB")
    monkeypatch.setenv("STEADYCELL_MAX_UPLOAD", "")
    assert load_settings().quota == 1.5e9
    monkeypatch.setenv("STEADYCELL_PUBLIC_URL", "core.test/cells")
    with pytest.raises(InputError, match="STEADYCELL_PUBLIC_URL: give an address such as"):
        load_settings()
