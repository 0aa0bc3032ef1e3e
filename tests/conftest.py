import pytest
from hypothesis import settings

from tests.locations import SHARED_DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"no data folder at {SHARED_DATA}; set CMR_SHARED_DATA")
    return SHARED_DATA
