from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import wordodds

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _usual_threads_and_memory():
    yield
    wordodds.set_threads(None)
    wordodds.set_memory(None)


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and reference results that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("the public data in ../shared is absent")
    return folder
