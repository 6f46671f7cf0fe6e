"""The manual's `bash` and `python` blocks run as typed, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from steadycell.simulation import write_example
from tests.serving import serving
from tests.support import ROOT, program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_blocks_run(page, tmp_path, monkeypatch):
    write_example(tmp_path / "example")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("STEADYCELL_REFERENCE_DIR", str(tmp_path / "references"))
    names = {}
    with serving(tmp_path / "server") if page.name == "rest.md" else nullcontext() as server:
        if server:
            monkeypatch.setenv("STEADYCELL_URL", server.url)
            monkeypatch.setenv("STEADYCELL_TOKEN", server.token)
        commands = "".join(text for language, text in blocks(page) if language == "bash")
        subprocess.run([program("bash"), "-euo", "pipefail", "-c", commands], check=True)
        for language, text in blocks(page):
            if language == "python":
                exec(compile(text, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
