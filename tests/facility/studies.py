"""The job that the facility's tests run, and the trap that holds it half way."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.serving import wait_for

QUESTION = {"group_by": "cell_type", "groups": ["type_1", "type_2"], "samples": 60}
# Enough to compile the kernels on a slow machine.
PATIENCE = 400


class Lab:
    """A user with the example's data sets."""

    def __init__(self, site, name):
        self.account = site.account(name)
        self.client = self.account.client
        made = self.client.example()
        self.inputs = {
            role: self.client.wait_until_read(made[role]["id"], PATIENCE)["id"] for role in made
        }

    def submit(self, **changes):
        return self.client.submit("de", parameters=QUESTION | changes, **self.inputs)["id"]


def tables(url, token, job):
    """Every table of a job, as the bytes of its CSV file, once the job is done."""
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{url}/api/v1/jobs", headers=headers, trust_env=False) as http:

        def ended():
            state = http.get(job).json()
            return state.get("finished_at") and state

        state = wait_for(ended, PATIENCE)
        assert state["status"] == "done", state["error"]
        assert state["draws_done"] == state["draws_total"]
        names = http.get(f"{job}/result").json()["tables"]
        found = {name: http.get(f"{job}/tables/{name}.csv").raise_for_status() for name in names}
    assert b",stable," in found["de"].content
    return {name: response.content for name, response in found.items()}


class Trap:
    """See trap/sitecustomize.py. A site is started with `settings`."""

    def __init__(self, folder):
        self._folder = folder / "trap"
        self.settings = {"PYTHONPATH": Path(__file__).with_name("trap"), "TRAP": self._folder}

    @contextmanager
    def set(self):
        self._folder.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(self._folder)

    def freeze(self):
        """Stop every thread of the worker that is held."""
        (order := self._folder / "freeze").touch()
        wait_for(lambda: not order.exists())

    def caught(self):
        """The next worker that is held."""
        mark = wait_for(lambda: next(self._folder.glob("*.held"), None), PATIENCE)
        mark.unlink()
        return psutil.Process(int(mark.stem))
