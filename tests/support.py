"""What tests need from outside the project. Its absence skips a test, and fails it in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared_path(*parts):
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        unavailable("the folder ../shared, with real data and reference outputs, is missing")
    return folder.joinpath(*parts)


def program(name, extra_path=""):
    folders = [os.environ["PATH"], str(Path(sys.executable).parent), extra_path]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return found or unavailable(f"{name} is not installed")
