import sys
from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY = Path(__file__).parent.parent
SHARED_DATA = REPOSITORY.parent / "shared" / "data"

sys.modules.setdefault("triton", None)  # Unused, and noisy at exit: see stages/encoder.py.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED_DATA.is_dir():
        pytest.skip("no ../shared/data")


@pytest.fixture(scope="session")
def shared_data():
    return SHARED_DATA
