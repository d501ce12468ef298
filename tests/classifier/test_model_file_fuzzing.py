"""Damaged model files, most with a checksum that fits. Each is refused with a message, or is safe to use.

FUZZ_ROUNDS and FUZZ_SEED give a longer or another run; set NUMBA_BOUNDSCHECK=1 for it.
"""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save

import wordodds
from wordodds import WordoddsError
from wordodds.classifier.model_file import FORMAT, _checksum
from wordodds.cli.main import main

MODELS = sorted((Path(__file__).parents[1] / "fixtures" / f"format{FORMAT}").glob("*.wordodds"))
ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 40)), os.environ.get("FUZZ_SEED", "0")
TEXTS = ["please refund my card, I was charged twice", "my order isn’t here 我要退款 " * 40, "zzz", ""]
NUMBERS = [0, 1, 2, 3, -1, 7, 127, 128, 255, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 1e-30, 1e20, 9e30]
VALUES = [*NUMBERS, 0.5, 10**400, 1e308, np.nan, np.inf, None, True, False, "", "x", "custom", "\ud800"]
VALUES += [[], {}, [1], [[]], ["a", "a"], [2, 1], {"pairs": [[1, 2]]}, {"class": "LDA", "options": {}}]
TYPES = ["u1", "u2", "u4", "u8", "i1", "i4", "i8", "f2", "f4", "f8", "?"]


def damage_array(arrays, chance):
    name = chance.choice(sorted(arrays))
    array, kind = arrays[name].copy(), chance.randrange(10)
    flat = array.reshape(-1)
    with np.errstate(all="ignore"):
        if kind < 3 and len(flat):
            value = np.array(chance.choice([*NUMBERS, np.nan, flat.max().item() + 1])).astype(array.dtype)
            flat[chance.choice([0, -1, chance.randrange(len(flat)), slice(None)])] = value
        elif kind < 5 and len(flat):  # A swap keeps every sum and bound.
            places = [chance.randrange(len(flat)) for _ in range(2)]
            flat[places] = flat[places[::-1]]
        elif kind == 5:
            array = array.astype(chance.choice(TYPES))
        elif kind == 6:
            array = chance.choice(
                [flat[:-1], flat[:0], np.r_[flat, flat[-1:]], flat[None], flat[::-1], array.T]
            )
        elif kind == 7:
            array = arrays[chance.choice(sorted(arrays))]
        elif kind == 8:
            name = chance.choice(["terms", "thresholds", "block0.lengths", "block0.shared", "topics0.idf"])
    arrays[name] = array.copy()
    if kind == 9:
        del arrays[name]


def damage_description(description, chance):
    places, pending = [], [description]
    while pending:
        node = pending.pop()
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            pending += [node[key]] * isinstance(node[key], dict | list)
    node, key = chance.choice(places)
    if chance.random() < 0.15:
        del node[key]
    elif type(node[key]) is int and chance.random() < 0.5:
        node[key] += chance.choice([-1, 1])
    else:
        node[key] = json.loads(json.dumps(chance.choice(VALUES)))


def use(path, rows):
    """Commands end with 0 or 2. Any other error is raised."""
    model = wordodds.load(path)
    with suppress(WordoddsError):  # It may now ask for a tokenizer.
        assert np.isfinite(model.predict_proba(TEXTS)).all()
    for command in (
        ["explain", path],
        ["explain", path, TEXTS[0]],
        ["predict", path, rows, "--explain", "--top", "2", "--log-odds"],
        ["test", path, rows, "--json"],
        ["update", path, rows, "-o", path.with_name("sum")],
        ["merge", path, path, "-o", path.with_name("sum")],
    ):
        assert main(list(map(str, command))) in (0, 2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("source", MODELS, ids=lambda path: path.stem)
def test_damage_behind_a_right_checksum(source, tmp_path):
    path, rows, refused = tmp_path / "model", tmp_path / "rows.csv", 0
    rows.write_text(
        "text,label\n" + "".join(f"refund my card {n},{'billing' if n % 2 else 'new'}\n" for n in range(110))
    )
    for number in range(ROUNDS):
        chance = random.Random(f"{SEED} {source.stem} {number}")
        with safe_open(source, "numpy") as file:
            description = json.loads(file.metadata()["wordodds"])["model"]
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        for _ in range(chance.choice([1, 1, 1, 2, 3])):
            damage_array(arrays, chance) if chance.random() < 0.6 else damage_description(description, chance)
        header = {"format": FORMAT, "checksum": _checksum(description, arrays), "model": description}
        path.write_bytes(save(arrays, {"wordodds": json.dumps(header)}))
        try:
            use(path, rows)
        except WordoddsError:
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("source", MODELS, ids=lambda path: path.stem)
def test_a_changed_or_lost_byte_is_refused_or_changes_nothing(source, tmp_path):
    chance, path = random.Random(SEED), tmp_path / "model"
    wordodds.load(source).save(path)
    data = path.read_bytes()
    for _ in range(ROUNDS):
        at = chance.randrange(len(data))
        changed = data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
        path.write_bytes(
            chance.choice([changed, changed, data[:at], data[:at] + data[at + 1 :], data + b"\0"])
        )
        with suppress(WordoddsError):  # A number's seventeenth digit, for one, may not matter.
            wordodds.load(path).save(tmp_path / "again")
            assert (tmp_path / "again").read_bytes() == data
