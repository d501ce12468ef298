"""What `train`, `test`, `evaluate` and `topics` write and print."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from wordodds.cli.console import print_json
from wordodds.cli.settings import input_paths
from wordodds.runtime.errors import WordoddsError, share
from wordodds.runtime.files import check_output
from wordodds.runtime.notes import note, progress
from wordodds.validation.class_names import positive_class
from wordodds.validation.results import Evaluation

_DATA_SUFFIXES = (
    ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz", ".zst", ".bz2",
)  # fmt: skip


def check_outputs(options: Namespace, tables: tuple[str, ...] = ("predictions",)) -> None:
    """Refuse a bad path or goal before the work, not after it. `tables` names the options that write one."""
    names = ("output", "report", "predictions", "suspects")
    paths = {name: path for name in names if (path := getattr(options, name, None))}
    for name, path in paths.items():
        if path == "-" and (options.json or options.command not in ("predict", "vocabulary")):
            raise WordoddsError(f"--{name} needs a file name here, as standard output has the other results.")
        if name in tables:
            from wordodds.corpus.write import check_table_path

            check_table_path(path, input_paths(options))
        elif name == "output":
            check_model_path(path, input_paths(options))
        else:
            check_output(path, input_paths(options))
            if Path(path).suffix.lower() not in (".html", ".htm") and not Path(path).is_char_device():
                raise WordoddsError(
                    f"The report is a web page, so end its name with .html, not as in {path}."
                )
    if len({Path(path).resolve() for path in paths.values()}) < len(paths):
        raise WordoddsError("Two outputs have the same name, so one would overwrite the other.")
    if (plots := getattr(options, "plots", None)) and Path(plots).is_file():
        raise WordoddsError(f"{plots} is a file, and --plots needs the name of a folder.")
    for name in ("precision", "recall"):
        if getattr(options, name, None) is not None:
            share(f"--{name}", getattr(options, name))


def check_model_path(path: str, inputs: list[str]) -> None:
    """A slip such as `-o *.csv` must not put a model in the place of data."""
    if path == "-":
        raise WordoddsError("A model cannot go to standard output. Give a file name.")
    check_output(path, inputs)
    if Path(path).suffix.lower() in _DATA_SUFFIXES:
        raise WordoddsError(
            f"{path} is a name for data, and this writes a model. Name it like model.wordodds."
        )


def check_goals(options: Namespace, classes: list[Any], multi_label: bool) -> None:
    """Thresholds are for two classes."""
    if any(value is not None for value in (options.positive, options.precision, options.recall)):
        positive_class(classes[-1] if options.positive is None else options.positive, classes, multi_label)


def wants_curve(options: Namespace) -> bool:
    return bool(options.learning_curve or options.report or options.plots)


def command_line(options: Namespace) -> str:
    return shlex.join(["wordodds", *options.arguments])


def present(evaluation: Evaluation, options: Namespace, extra: dict[str, Any] | None = None) -> None:
    """Write the files that were asked for, then print the figures."""
    evaluation.positive = options.positive
    evaluation.wanted = {
        name: level for name in ("precision", "recall") if (level := getattr(options, name)) is not None
    }
    if options.predictions:
        evaluation.save_predictions(options.predictions)
        scored, rows = len(evaluation.predictions.groups), evaluation.rows
        note(
            f"Wrote {scored:,} predictions{f', a sample of the {rows:,},' * (scored < rows)} to {options.predictions}."
        )
    if options.report:
        from wordodds.report.page import save_evaluation

        with progress("Writing the report", None):
            save_evaluation(evaluation, options.report, quotes=options.quotes, command=command_line(options))
        note(f"Wrote the report to {options.report}.")
    if options.plots:
        from wordodds.report.figures import available, figure_of

        save_plots({name: figure_of(evaluation, name) for name in available(evaluation)}, options)
    if options.json:
        print_json(evaluation.to_dict() | (extra or {}))
    else:
        from wordodds.report.terminal import show_evaluation

        show_evaluation(evaluation, getattr(options, "learning_curve", False))


def save_plots(figures: dict[str, Any], options: Namespace) -> None:
    from wordodds.report.drawing import save_figure

    Path(options.plots).mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        save_figure(figure, Path(options.plots, f"{name}.{options.plot_format}"))
    note(f"Wrote {', '.join(figures)} to {options.plots}, as {options.plot_format.upper()}.")
