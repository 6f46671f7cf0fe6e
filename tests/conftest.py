import pytest
from hypothesis import settings

from tests.support import shared_path

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference outputs."""
    return shared_path()
