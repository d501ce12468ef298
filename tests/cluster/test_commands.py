"""`--cluster` gives what the same command gives without it."""

import json
import socket

import pandas as pd
import pytest

from wordodds.cli.main import main
from wordodds.cluster import connection


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in the test's folder, which is not the workers', and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        found, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


@pytest.fixture
def there(client):
    return "--cluster", client.scheduler.address


def joined(folder):
    return pd.concat(map(pd.read_csv, sorted(folder.iterdir())), ignore_index=True)


@pytest.mark.parametrize(
    "options",
    [
        "--method multinomial",
        "--method bernoulli --min-docs 2 --stop-words english",
        "--method complement --ngrams 3 --max-terms 300 --smoothing 0.1,1",
        "--method multinomial --weighting binary --char-ngrams 3-4 --stem english",
    ],
)
def test_training_saves_the_same_bytes(run, there, parts, tmp_path, options):
    here = run("train", *parts, "-o", "here", "--json", *options.split())
    away = run("train", "data", "-o", "away", "--json", *options.split(), *there)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "away").read_bytes()
    assert json.loads(here.out)["accuracy"] == json.loads(away.out)["accuracy"]
    assert "Reading 5 files in data" in away.err


def test_data_larger_than_the_sample(run, there, frame, tmp_path):
    for number in range(3):
        texts = [f"{text} w{number}x{row % 997} {row}" for row, text in enumerate(list(frame.text) * 150)]
        pd.DataFrame({"text": texts, "label": list(frame.label) * 150}).to_parquet(f"{number}.parquet")
    train = ("train", "0.parquet", "1.parquet", "2.parquet", "--method", "multinomial", "--json")
    assert "sample" in json.loads(run(*train, "-o", "here").out)["protocol"]
    run(*train, "-o", "away", *there)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "away").read_bytes()


def test_local_workers_and_the_automatic_choice(run, parts):
    printed = run("train", *parts, "-o", "model", "--cluster", "local", "--threads", 2, "--json")
    result = json.loads(printed.out)
    assert "among the naive Bayes methods" in printed.err
    assert {row["method"] for row in result["sweep"]} == {"multinomial", "bernoulli", "complement"}
    assert result["accuracy"] > 2 * result["baseline"]


@pytest.mark.parametrize("options", ["--method multinomial", "--method auto", "--method svm --lsi 5"])
def test_any_model_is_tested_and_predicts(run, there, parts, tmp_path, options):
    run("train", *parts[::2], "-o", "model", *options.split())
    here, away = (json.loads(run("test", "model", *parts, "--json", *how).out) for how in ((), there))
    for name in ("rows", "accuracy", "accuracy_interval", "macro_f1", "log_loss", "calibration_error"):
        assert away[name] == pytest.approx(here[name], abs=1e-12)
    predict = ("predict", "model", *parts, "--top", 2, "--explain", "--min-probability", 0.5, "--json")
    assert json.loads(run(*predict, "-o", "here.csv").out) == json.loads(
        run(*predict, "-o", "away", *there).out
    )
    pd.testing.assert_frame_equal(joined(tmp_path / "away"), pd.read_csv("here.csv"))


def test_untidy_parts(run, there, parts, frame, tmp_path):
    """Other formats and spellings, empty parts first and last, and rows that cannot be used."""
    (tmp_path / "data/00.csv").write_text("text,label\n")
    frame[:0].to_parquet("data/01.parquet")
    (tmp_path / "data/6.jsonl").write_text(
        '{"label": " BILLING", "text": "a refund"}\n{"label": "new", "text": "hello there"}\n{"label": "new"}\n'
    )
    (tmp_path / "data/7.csv").write_text("text,label\nno label here,\n")
    (tmp_path / "data/8.csv").touch()
    paths = sorted(set((tmp_path / "data").iterdir()) - set(parts))
    paths[2:2] = parts
    for name, how in (("here", ()), ("away", there)):
        printed = run(
            "train", *paths, "-o", name, "--method", "multinomial", "--predictions", f"{name}.csv", *how
        )
        for said in ("00.csv has no rows", "1 row without text", "1 row without a label", "' BILLING'"):
            assert said in printed.err
    assert (tmp_path / "here").read_bytes() == (tmp_path / "away").read_bytes()
    assert (tmp_path / "here.csv").read_text() == (tmp_path / "away.csv").read_text()
    run("predict", "away", *paths, "-o", "out.parquet", *there)
    assert sum(len(pd.read_parquet(path)) for path in (tmp_path / "out.parquet").iterdir()) == len(frame) + 4


@pytest.mark.parametrize("per", ["line", "file"])
def test_classes_that_are_names(run, there, frame, tmp_path, per):
    for row, (text, label) in enumerate(frame[::4].itertuples(index=False)):
        path = tmp_path / "named" / (f"{label}.txt" if per == "line" else f"{label}/{row}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            print(text.replace(",", ""), file=file)
    run("train", "named", "-o", "here", "--method", "multinomial")
    assert "1 partition" in run("train", "named", "-o", "away", "--method", "multinomial", *there).err
    assert (tmp_path / "here").read_bytes() == (tmp_path / "away").read_bytes()


def test_a_bad_row_is_named_and_leaves_no_output(run, there, parts, tmp_path):
    run("train", *parts, "-o", "model", "--method", "multinomial")
    with parts[3].open("a") as file:
        file.write("too,many,fields,here\n")
    before = set(tmp_path.iterdir())
    for command in (("train", "data"), ("predict", "model", "data")):
        assert f"row 49 of {parts[3]}" in run(*command, "-o", "out", *there, status=2).err
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train data -o new --method svm", "only naive Bayes"),
        ("train data -o new --weighting tfidf", "only naive Bayes"),
        ("train data -o new --background data", "only naive Bayes"),
        ("train data -o new --lda 3", "only naive Bayes"),
        ("train data -o new --metric macro-f1", "--metric"),
        ("train data -o new --limit 9", "--limit"),
        ("train data/0.csv -o new", "only one class"),
        ("train - -o new", "pipe"),
        ("train data data/9.csv -o new", "does not exist"),
        ("predict model data", "new folder"),
        ("predict model data -o data", "not an empty folder"),
        ("predict model data -o model", "not an empty folder"),
        ("predict model data -o new.docx", "what format"),
        ("predict model data -o no/where", "does not exist"),
    ],
)
def test_refusals(run, there, parts, tmp_path, arguments, cause):
    run("train", "data", "-o", "model", "--method", "multinomial")
    assert cause in run(*arguments.split(), *there, status=2).err
    assert {path.name for path in tmp_path.iterdir()} == {"data", "model"}


def test_an_address_where_nothing_listens(run, parts, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        assert "No Dask scheduler" in run("train", "data", "-o", "new", "--cluster", address, status=2).err


def test_another_version_is_refused(run, there, parts, monkeypatch):
    monkeypatch.setattr(connection, "__version__", "99")
    assert "same version" in run("train", "data", "-o", "new", *there, status=2).err
