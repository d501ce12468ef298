import os
import subprocess
import sys

import pytest

import wordodds
from wordodds import WordoddsError
from wordodds.runtime.memory import memory_budget, parse_size
from wordodds.runtime.threads import map_in_turn, parallel_map, read_ahead


@pytest.mark.parametrize(
    ("text", "size"), [("2MB", 2_000_000), ("1.5 gb", 1_500_000_000), ("2KiB", 2048), (7, 7)]
)
def test_sizes(text, size):
    assert parse_size("size", text) == size


def test_a_budget_without_its_unit_is_refused():
    with pytest.raises(WordoddsError, match="Give a unit"):
        wordodds.set_memory(2)


def test_the_default_budget_follows_the_operating_systems_cap():
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9));"
        "from wordodds.runtime.memory import memory_budget; print(memory_budget())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program])) == 500_000_000 < memory_budget()


def test_tasks_keep_their_order_and_may_nest():
    wordodds.set_threads(3)
    assert parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(6)) == [0, 0, 1, 3, 6, 10]
    assert list(read_ahead(range(5))) == [0, 1, 2, 3, 4]


def test_turns_come_in_order_and_an_error_frees_those_who_wait():
    wordodds.set_threads(3)
    entered = []

    def work(item, turn):
        sum(range(10_000 * (30 - item)))
        with turn:
            entered.append(1 // (20 - item) * 0 + item)

    with pytest.raises(ZeroDivisionError):
        map_in_turn(work, range(30))
    assert entered == list(range(20))


def test_kernels_are_compiled_once_and_a_damaged_copy_again(tmp_path):
    program = (
        "import logging; logging.basicConfig(level='INFO'); from wordodds.runtime.rows import Rows;"
        "assert Rows.of([[1, 2]]).row_totals() == 3"
    )

    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, check=True
        )
        return b"Compiling" in done.stderr

    assert [compiles(), compiles()] == [True, False]
    for path in tmp_path.rglob("*.kernel"):
        path.write_bytes(path.read_bytes()[:100])
    assert [compiles(), compiles()] == [True, False]
