"""From the words of a command line to options, or to help or a short complaint."""

import argparse
import difflib
import re
from collections.abc import Iterable
from typing import NoReturn

from wordodds import __version__
from wordodds.cli.options import COMMANDS, add_options

_EXAMPLES = """examples:
  wordodds train reviews.csv -o reviews.wordodds --report report.html
  wordodds predict reviews.wordodds new.csv -o labelled.xlsx
  wordodds explain reviews.wordodds "not worth the money"

`wordodds COMMAND --help` lists a command's options."""
_PLAINER = {
    r"^argument (\S+): invalid int value:": r"\1 must be a whole number, not",
    r"^argument (\S+): invalid float value:": r"\1 must be a number, not",
    r"^argument (\S+): expected one argument": r"\1 needs a value",
    r"^the following arguments are required: (.*)": r"Give \1, as in: {usage}",
    r"^argument ": "",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        for pattern, plainer in _PLAINER.items():
            message = re.sub(pattern, plainer.format(usage=self.usage), message)
        shown = message if message.isprintable() else ascii(message)[1:-1]
        self.exit(2, f"error: {shown}\nSee `{self.prog} --help`.\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    """The options of the command that `arguments` names; help and mistakes end the process."""
    if arguments and arguments[0] in COMMANDS:
        parser = command_parser(arguments[0])
        options, unknown = parser.parse_known_intermixed_args(arguments[1:])
        if unknown:
            parser.error(_complaint(unknown[0], arguments[0]))
        return options
    listing = "\n".join(f"  {name:<12}{command.summary}" for name, command in COMMANDS.items())
    parser = _Parser(
        prog="wordodds",
        usage="wordodds COMMAND [options]",
        description=f"Fast, honest, explainable text classification.\n\ncommands:\n{listing}",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"wordodds {__version__}")
    parser.parse_known_args(arguments if arguments and arguments[0] != "help" else ["--help"])
    mend = _suggestion(arguments[0], COMMANDS) or f" Start with one of {', '.join(COMMANDS)}."
    parser.error(f"{arguments[0]} is not a command.{mend}")


def command_parser(name: str) -> argparse.ArgumentParser:
    summary, usage, _ = COMMANDS[name]
    parser = _Parser(
        prog=f"wordodds {name}",
        usage=" ".join(filter(None, ["wordodds", name, usage, "[options]"])),
        description=summary[0].upper() + summary[1:] + ".",
        allow_abbrev=False,
    )
    parser.set_defaults(command=name)
    add_options(parser, name)
    return parser


def option_names(command: str) -> list[str]:
    return list(command_parser(command)._option_string_actions)


def _complaint(word: str, command: str) -> str:
    if not word.startswith("-"):
        return f"{word} is one argument too many. Put quotes around a text or a name that has spaces."
    option = word.partition("=")[0]
    if takers := [name for name in COMMANDS if option in option_names(name)]:
        return f"{option} is not an option of {command}, only of {', '.join(takers)}."
    return f"{option} is not an option.{_suggestion(option, option_names(command))}"


def _suggestion(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, known, 1, 0.7)
    return f" Did you mean {near[0]}?" if near else ""
