from importlib.resources import files

import pytest

import wordodds

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")


@pytest.fixture(scope="module")
def client():
    """Two real worker processes on loopback. A worker that dies is started again."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def frame():
    """The demo's rows, sorted so that no partition has every class."""
    import pandas as pd

    corpus = wordodds.read(str(files("wordodds.cli") / "support_messages.csv"))
    rows = pd.DataFrame({"text": corpus.texts, "label": corpus.labels})
    return rows.sort_values("label", ascending=False, kind="stable", ignore_index=True)


@pytest.fixture
def parts(frame, tmp_path):
    """Five files in one folder."""
    (tmp_path / "data").mkdir()
    paths = [tmp_path / "data" / f"{number}.csv" for number in range(5)]
    for number, path in enumerate(paths):
        frame[number * len(frame) // 5 : (number + 1) * len(frame) // 5].to_csv(path, index=False)
    return paths
