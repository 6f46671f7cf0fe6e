"""A data folder on a small file system of its own, which the test fills to the last byte."""

import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from steadycell.client import ApiError, RefusedError
from steadycell.simulation import write_example
from tests import serving
from tests.facility.sites import SITES
from tests.facility.studies import PATIENCE, Lab, Trap, tables
from tests.support import program

_MOUNT = 'mount -t tmpfs -o size=64m tmpfs "$0" && echo mounted && read -r _'


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """The mount is in a namespace that only steadycell enters, so it cannot be left behind."""
    (tmp_path / "data").mkdir()
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", _MOUNT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, tmp_path / "data"], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no user namespace, which a small disk needs")
        enter = f"nsenter --target {holder.pid} --user --mount --preserve-credentials"
        entering = tmp_path / "steadycell"
        entering.write_text(f'#!/bin/sh\nexec {enter} {shlex.quote(serving.STEADYCELL)} "$@"\n')
        entering.chmod(0o755)
        monkeypatch.setattr(serving, "STEADYCELL", str(entering))
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/data")


@contextmanager
def filled(disk):
    with (disk / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        while ballast.write(bytes(2**20)):
            pass
    yield
    (disk / "ballast").unlink()


def stored(disk, job):
    folders = (disk / "datasets", disk / "jobs" / job)
    return {path: path.read_bytes() for top in folders for path in top.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", SITES)
def test_a_full_disk_damages_nothing_and_work_resumes(kind, disk, tmp_path):
    trap = Trap(tmp_path)
    write_example(tmp_path / "example")
    # With no reserve, each write meets the real error.
    with SITES[kind](tmp_path, min_free_disk=0, lease_seconds=3, **trap.settings) as site:
        lab = Lab(site, "ada")
        earlier, token = lab.submit(), lab.account.token
        undisturbed = tables(site.url, token, earlier)
        before = stored(disk, earlier)
        with ExitStack() as full:
            with trap.set():
                job = lab.submit()
                trap.caught()
                full.enter_context(filled(disk))
            with pytest.raises(ApiError, match="disk is full") as refusal:
                lab.client.upload("cells", tmp_path / "example" / "cells.h5ad")
            assert refusal.value.status == 507
            assert tables(site.url, token, earlier) == undisturbed
            if kind == "composed":
                with pytest.raises(RefusedError, match="disk is full"):
                    lab.client.wait(job, PATIENCE)
            else:
                # SQLite is on the same disk, and may have no room to record the failure.
                logged = re.compile(f"job={job} .* failed|lease could not be renewed")
                serving.wait_for(lambda: logged.search(site.log.read_text()))

        with suppress(RefusedError):
            lab.client.wait(job, PATIENCE)
        lab.client.change_job(job, parameters={"samples": 60})
        assert tables(site.url, token, job) == undisturbed
        assert stored(disk, earlier) == before
        assert lab.client.upload("cells", tmp_path / "example" / "cells.h5ad")["status"] == "ready"
