"""Time wordodds and its peers side by side on the same text, and print a table of ratios."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from timing import Inputs

GROUPS = {
    "counting": "counting.jobs",
    "variety": "counting.variety",
    "commands": "processes.small",
    "files": "processes.large",
    "auto": "linear.small",
    "auto-large": "linear.large",
    "solver": "linear.solver",
    "evaluation": "evaluation.jobs",
    "topics": "topics.jobs",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"some of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--corpora", type=Path, default=Path(__file__).parents[2] / "shared" / "corpora")
    parser.add_argument("--megabytes", type=float, default=200, help="the size of the large corpus")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep generated files between runs")
    options = parser.parse_args()
    if strange := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {strange.pop()!r}")
    print("| Job | Peer | wordodds | Peer's time | Ratio | Note |\n|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(options.corpora, options.keep or Path(folder), options.megabytes)
        inputs.folder.mkdir(parents=True, exist_ok=True)
        for group in options.groups or GROUPS:
            module, function = GROUPS[group].split(".")
            # These two need the public corpora and nothing generated.
            given = inputs.corpora if module in ("evaluation", "topics") else inputs
            for job in getattr(import_module(module), function)(given):
                times = (
                    f"{duration(job['ours'])} | {duration(job['theirs'])} | {job['theirs'] / job['ours']:.1f}"
                )
                print(f"| {job['job']} | {job['peer']} | {times} | {job['note']} |", flush=True)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


if __name__ == "__main__":
    main()
