import csv

import pytest

from wordodds.cli.demo import EXAMPLE


@pytest.fixture(scope="session")
def messages():
    """The demo's texts and labels."""
    with EXAMPLE.open(encoding="utf-8") as file:
        return tuple(map(list, zip(*list(csv.reader(file))[1:], strict=True)))
