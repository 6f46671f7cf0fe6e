"""An installed copy runs the example from another folder, with all its data and assets."""

import os
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.serving import serving
from tests.support import ROOT, program

FOLDERS = ("backend", "worker", "frontend")


def run(name, *arguments, **options):
    return subprocess.check_output([program(name), *arguments], text=True, **options)


def wheel(folder):
    run("uv", "build", "-q", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the working tree as it stands, committed or not."""
    git = ("git", f"--git-dir={folder}/clone.git", f"--work-tree={ROOT}")
    run("git", "init", "-q", "--bare", folder / "clone.git")
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "All")
    return f"git+{(folder / 'clone.git').as_uri()}"


def tree_files():
    for folder in FOLDERS:
        for file in (ROOT / folder).rglob("*.*"):
            if file.is_file() and not file.name.startswith(".") and file.suffix != ".pyc":
                yield file, file.relative_to(ROOT / folder)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_is_whole_and_runs_the_example(source, tmp_path):
    installed = tmp_path / "installed"
    run("uv", "pip", "install", "-q", "--no-deps", "--target", installed, source(tmp_path))
    for file, place in tree_files():
        if "__pycache__" not in place.parts:
            assert (installed / place).read_bytes() == file.read_bytes()
            shutil.copystat(file, installed / place)
        elif file.suffix in (".nbi", ".nbc"):
            # The same source with the same date can use the kernels that are compiled already.
            (installed / place).parent.mkdir(exist_ok=True)
            shutil.copy(file, installed / place)

    first_on_the_path = {"PYTHONPATH": str(installed)}
    where = [sys.executable, "-c", "import steadycell_ui; print(steadycell_ui.__file__)"]
    found = subprocess.check_output(where, env=os.environ | first_on_the_path, text=True)
    assert found.startswith(str(installed))
    with serving(tmp_path / "elsewhere", **first_on_the_path) as server:
        inputs = {role: dataset["id"] for role, dataset in server.client.example().items()}
        question = {"group_by": "cell_type", "groups": ["type_1", "type_2"], "samples": 40}
        job = server.client.submit("de", parameters=question, **inputs)
        assert "significant genes are stable" in server.client.wait(job["id"])["headline"]
        with httpx.Client(base_url=server.url, follow_redirects=True) as browser:
            assert "/assets/page.css" in browser.get(server.link).text
            assert "color" in browser.get("/assets/page.css").text
