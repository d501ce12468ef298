"""Every command and its options. This file imports nothing heavy, so that help is instant."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

_METHODS = ("auto", "multinomial", "bernoulli", "complement", "nbsvm", "svm", "logistic")


def _numbers(kind: type) -> Callable[[str], list[Any]]:
    def convert(text: str) -> list[Any]:
        try:
            return [kind(part) for part in text.split(",")]
        except ValueError:
            wanted = "whole number" if kind is int else "number"
            raise argparse.ArgumentTypeError(
                f"expected a {wanted}, or several with commas, not {text!r}"
            ) from None

    return convert


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by train")


def _data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="files or folders, or - for standard input")
    add = parser.add_argument_group("data (found from the files unless given)").add_argument
    add(
        "--text",
        action="append",
        metavar="COLUMN",
        help="the text's column, by name or number; repeat to join several",
    )
    add("--label", metavar="COLUMN", help="the labels' column")
    add("--label-file", metavar="FILE", help="labels, one for each line of the data")
    add("--label-separator", metavar="TEXT", help="what separates several labels in one cell")
    add("--encoding", metavar="NAME", help="such as cp1252")
    add("--delimiter", metavar="MARK", help="such as ';' or tab")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--sheet", metavar="NAME", help="an Excel sheet")
    add("--limit", type=int, metavar="N", help="read only the first N rows")


def _terms(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("terms").add_argument
    add(
        "--tokens",
        choices=("standard", "words", "alphanumeric", "whitespace"),
        metavar="RULE",
        help="standard (the default), words, alphanumeric or whitespace",
    )
    add("--keep-case", action="store_true", default=None, help="tell Apple from apple")
    add("--ngrams", type=int, metavar="N", help="terms of 1 to N words")
    add("--char-ngrams", metavar="MIN-MAX", help="parts of words too, such as 2-5; or none")
    add(
        "--stop-words",
        metavar="LANGUAGE|FILE",
        help="words to drop: such as english, or a file with one on each line",
    )
    add("--stem", metavar="LANGUAGE", help="Snowball stemming, such as english")
    add = parser.add_argument_group(
        "pruning (bounds are inclusive; a list such as 1,5,10 is a sweep)"
    ).add_argument
    for bound, word in (("min", "least"), ("max", "most")):
        add(
            f"--{bound}-count",
            type=_numbers(int),
            metavar="N",
            help=f"keep terms that occur at {word} N times",
        )
        add(f"--{bound}-docs", type=_numbers(int), metavar="N", help=f"... in at {word} N documents")
        add(
            f"--{bound}-doc-share",
            type=_numbers(float),
            metavar="SHARE",
            help=f"... in at {word} this share of them",
        )
    add("--max-terms", type=_numbers(int), metavar="N", help="keep the N most frequent terms")


def _method(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("features").add_argument
    add(
        "--weighting",
        choices=("counts", "binary", "tfidf"),
        metavar="NAME",
        help="counts, binary or tfidf; by default what suits the method",
    )
    add(
        "--sublinear",
        action=argparse.BooleanOptionalAction,
        help="1 + ln(count) in place of the count; on for tfidf",
    )
    add("--norm", choices=("l2", "l1", "none"), metavar="NAME", help="l2, l1 or none; l2 for tfidf")
    add("--lsi", type=int, metavar="N", help="add N LSI dimensions")
    add("--lda", type=int, metavar="N", help="add N LDA topics")
    add("--topics-only", action="store_true", help="use the topics in place of the words")
    add(
        "--background",
        action="append",
        metavar="DATA",
        help="unlabelled text that helps to learn terms and topics",
    )
    add = parser.add_argument_group("method").add_argument
    add("--method", choices=_METHODS, metavar="NAME", help="auto (the default), " + ", ".join(_METHODS[1:]))
    add("--smoothing", type=_numbers(float), metavar="K[,K...]", help="added to every count; a list is swept")
    add("--priors", metavar="PRIORS", help="naive Bayes: learned, uniform, or such as spam=0.1,ham=0.9")
    add("--c", type=float, metavar="COST", help="linear methods: the cost of a training error")
    add("--class-weight", metavar="WEIGHTS", help="balanced, or such as spam=5")
    add(
        "--metric",
        choices=("accuracy", "macro-f1"),
        metavar="NAME",
        help="what auto aims for: accuracy, or macro-f1 for rare classes",
    )
    add("--max-size", metavar="SIZE", help="shrink the model to fit, such as 2MB")
    add("--no-calibrate", dest="calibrate", action="store_false", help="keep raw probabilities")


def _protocol(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "estimating the accuracy (choose one; the default is cross-validation)"
    ).add_argument
    add("--test", action="append", metavar="DATA", help="train on all the data and score this")
    add("--holdout", type=float, metavar="SHARE", help="score a stratified share of the rows")
    add("--folds", type=int, metavar="N", help="stratified cross-validation")
    add("--repeats", type=int, default=1, metavar="N", help="repeat the folds, shuffled anew")
    add("--leave-one-out", action="store_true", help="the jackknife")
    add("--bootstrap", type=int, metavar="N", help="N resamples, scored out of bag")


def _curve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--learning-curve", action="store_true", help="accuracy against the number of training rows"
    )


def _results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--group", metavar="COLUMN", help="rows that share a value here are held out, and counted, together")
    add("--positive", metavar="LABEL", help="of two classes, the one of interest: adds its thresholds")
    add("--precision", type=float, metavar="SHARE", help="give the threshold that reaches this precision")
    add("--recall", type=float, metavar="SHARE", help="give the threshold that reaches this recall")
    add("--predictions", metavar="FILE", help="write the held-out predictions as a table")


def _report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("report").add_argument
    add("--report", metavar="FILE.html", help="write a self-contained page")
    add("--no-quotes", dest="quotes", action="store_false", help="leave documents out of the report")
    add("--plots", metavar="FOLDER", help="write each plot as a file")
    add(
        "--plot-format",
        choices=("png", "svg"),
        default="png",
        metavar="NAME",
        help="png (the default) or svg",
    )


def _saved(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save the model")


def _table(what: str) -> Callable[[argparse.ArgumentParser], Any]:
    return lambda parser: parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"{what}: .csv, .tsv, .jsonl, .parquet or .xlsx"
    )


def _cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler, or local to start workers here"
    )


def _predicting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("more columns").add_argument
    add("--probabilities", action="store_true", help="every class's probability")
    add("--top", type=int, metavar="K", help="the K likeliest classes")
    add("--log-odds", action="store_true", help="the uncalibrated score")
    add("--explain", action="store_true", help="the words that decided")
    add("--raw", action="store_true", help="probabilities without calibration")
    add = parser.add_argument_group("deciding").add_argument
    add("--min-probability", type=float, metavar="P", help="leave less certain rows unlabelled")
    add("--positive", metavar="LABEL", help="of two classes, the one that --threshold is for")
    add("--threshold", type=float, metavar="P", help="give the positive label from this probability up")
    add("--only-label", metavar="LABEL", help="write only the rows that get this label")


def _explaining(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT", help="a text, or - for standard input")
    parser.add_argument("--label", metavar="LABEL", help="explain this class, and not the predicted one")
    parser.add_argument("--top", type=int, default=12, metavar="N", help="how many terms to list")


def _inspecting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--group", metavar="COLUMN", help="rows that share a value here do not vouch for each other"
    )
    parser.add_argument(
        "--suspects", metavar="FILE", help="write the rows as a table, from the likeliest to be mislabelled"
    )
    parser.add_argument(
        "--quick", action="store_true", help="fit no model, and so look for no mislabelled rows"
    )


def _listing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top", type=int, metavar="N", help="only the N most frequent; a terminal shows 30 by default"
    )


def _topics(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lda", type=int, metavar="N", help="N LDA topics (the default, with N by the number of rows)"
    )
    parser.add_argument("--lsi", type=int, metavar="N", help="N LSI dimensions")
    parser.add_argument("--alpha", type=float, metavar="PRIOR", help="LDA's prior on each document's topics")
    parser.add_argument("--beta", type=float, metavar="PRIOR", help="LDA's prior on each topic's terms")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="terms to show for each topic")


def _models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="+", metavar="MODEL", help="files saved by train with the same options"
    )


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", default="wordodds-demo.html", metavar="FILE.html", help="by default, %(default)s"
    )
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model too")


def _running(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--threads", type=int, metavar="N", help="by default, every core")
    add("--memory", metavar="SIZE", help="the memory budget, such as 2GB; by default, half of the machine's")
    add("--seed", type=int, default=0, metavar="N", help="fixes folds and topics")
    add("-q", "--quiet", action="store_true", help="no notes or progress; warnings still show")


class Command(NamedTuple):
    summary: str
    usage: str
    groups: tuple[Callable[[argparse.ArgumentParser], Any], ...]


_FITTING = (_terms, _method, _protocol, _results, _curve, _report)
COMMANDS = {
    "demo": Command("train, evaluate and report on the bundled example", "", (_demo,)),
    "train": Command(
        "fit a model, print an honest estimate of its accuracy, and save it",
        "DATA... -o MODEL",
        (_data, _saved, *_FITTING, _cluster),
    ),
    "predict": Command(
        "label rows: their columns, plus predicted and probability",
        "MODEL DATA... [-o FILE]",
        (_model, _data, _table("where to write, if not to standard output"), _predicting, _cluster),
    ),
    "test": Command(
        "score a saved model on labelled rows", "MODEL DATA...", (_model, _data, _results, _report, _cluster)
    ),
    "evaluate": Command("estimate accuracy without saving a model", "DATA...", (_data, *_FITTING)),
    "explain": Command(
        "why a text gets its label; with no text, each class's strongest terms",
        "MODEL [TEXT]",
        (_model, _explaining),
    ),
    "inspect": Command("how the data is read, and what looks wrong in it", "DATA...", (_data, _inspecting)),
    "vocabulary": Command(
        "terms with their counts", "DATA...", (_data, _table("write every term"), _listing, _terms)
    ),
    "topics": Command(
        "LDA or LSI topics",
        "DATA...",
        (_data, _table("write each row's topic weights"), _topics, _terms, _report),
    ),
    "update": Command("add rows to a naive Bayes model", "MODEL DATA... -o MODEL", (_model, _data, _saved)),
    "merge": Command("add naive Bayes models together", "MODEL... -o MODEL", (_models, _saved)),
}


def add_options(parser: argparse.ArgumentParser, command: str) -> None:
    for add in (*COMMANDS[command].groups, _running):
        add(parser)
