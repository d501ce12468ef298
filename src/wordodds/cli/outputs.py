"""What `train`, `test`, `evaluate` and `topics` write and print."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from wordodds.cli.console import print_json
from wordodds.cli.settings import input_paths
from wordodds.runtime.errors import WordoddsError, share
from wordodds.runtime.files import check_output
from wordodds.runtime.notes import note
from wordodds.validation.results import Evaluation


def check_outputs(options: Namespace, tables: tuple[str, ...] = ("predictions",)) -> None:
    """Refuse a bad path or goal before the work, not after it."""
    names = ("output", "report", "predictions", "suspects")
    paths = {name: path for name in names if (path := getattr(options, name, None)) and path != "-"}
    for name, path in paths.items():
        if name in tables:
            from wordodds.corpus.write import check_table_path

            check_table_path(path, input_paths(options))
        else:
            check_output(path, input_paths(options))
    if len({Path(path).resolve() for path in paths.values()}) < len(paths):
        raise WordoddsError("Two outputs have the same name, so one would overwrite the other.")
    if "-" in (getattr(options, name, None) for name in names if name not in tables):
        raise WordoddsError("A model or a report cannot go to standard output. Give a file name.")
    for name in ("precision", "recall"):
        if getattr(options, name, None) is not None:
            share(f"--{name}", getattr(options, name))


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

        save_evaluation(evaluation, options.report, quotes=options.quotes, command=command_line(options))
        note(f"Wrote the report to {options.report}.")
    if options.plots:
        from wordodds.report.figures import available, figure_of

        save_plots({name: figure_of(evaluation, name) for name in available(evaluation)}, options)
    if options.json:
        print_json(evaluation.to_dict() | (extra or {}))
    else:
        from wordodds.report.terminal import show_evaluation

        show_evaluation(evaluation)


def save_plots(figures: dict[str, Any], options: Namespace) -> None:
    from wordodds.report.drawing import save_figure

    Path(options.plots).mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        save_figure(figure, Path(options.plots, f"{name}.{options.plot_format}"))
    note(f"Wrote {', '.join(figures)} to {options.plots}, as {options.plot_format.upper()}.")
