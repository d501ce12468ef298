import pytest

from wordodds.corpus import limits


@pytest.fixture
def save(tmp_path):
    """Write text or bytes under a name, which may include folders, and return the path."""

    def write(name, data):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write


@pytest.fixture
def small_batches(monkeypatch):
    """Make a file of a few kilobytes span many blocks."""
    monkeypatch.setattr(limits, "BATCH_BYTES", 1000)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 1000)
