"""Data flows one way: a package imports only from those before it."""

import ast
import subprocess
import sys
from pathlib import Path

import wordodds

SOURCE = Path(wordodds.__file__).parent
ORDER = [
    "runtime", "corpus", "text", "features", "methods", "validation", "classifier", "evaluation", "report", "cluster",
    "cli",
]  # fmt: skip
# A result reaches `report` when it is asked to show itself.
DISPLAYS = {"_repr_html_", "plot", "save_report"}


def imported(node):
    """The modules that some code imports, other than in its displays."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{name.name}" for name in node.names)
    elif isinstance(node, ast.Import):
        yield from (name.name for name in node.names)
    elif not (isinstance(node, ast.FunctionDef) and node.name in DISPLAYS):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_no_package_imports_a_later_one():
    assert sorted(path.parent.name for path in SOURCE.glob("*/__init__.py")) == sorted(ORDER)
    upward = [
        f"{path.relative_to(SOURCE)} imports {name}"
        for place, package in enumerate(ORDER)
        for path in (SOURCE / package).rglob("*.py")
        for name in imported(ast.parse(path.read_text("utf-8")))
        if name.startswith(tuple(f"wordodds.{later}" for later in ORDER[place + 1 :]))
    ]
    assert upward == []


def test_training_and_predicting_import_no_heavy_library_that_they_do_not_need():
    program = (
        "import sys, wordodds; wordodds.Classifier('multinomial').fit(['a', 'b'], [0, 1]).predict(['a']);"
        "print(*sorted({'sklearn', 'pandas', 'matplotlib', 'dask', 'duckdb', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_every_public_name_is_there():
    assert sorted(wordodds.__all__) == sorted(wordodds._MODULES)
    assert [name for name in wordodds.__all__ if getattr(wordodds, name).__name__ != name] == []
