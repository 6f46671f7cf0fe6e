import os

import pytest
from hypothesis import settings

from steadycell.references.sources import ADDRESSES, OFF
from tests.support import shared_path

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_downloads(tmp_path_factory):
    """Tests and the processes they start reach no outside source, nor the user's references."""
    os.environ.update(dict.fromkeys(ADDRESSES, OFF))
    os.environ["STEADYCELL_REFERENCE_DIR"] = str(tmp_path_factory.mktemp("references"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference outputs."""
    return shared_path()
