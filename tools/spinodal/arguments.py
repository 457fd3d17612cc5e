"""What the command lines of spinodal-plot and spinodal-export share."""
import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .errors import InputError
from .keys import stored_name
from .results import Results


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> None:
        print(self.format_help(), end="", file=file)  # argparse's own hides a failed write


def parser_for(program: str, description: str, examples: str, files: int | str = 1) -> argparse.ArgumentParser:
    parser = _Parser(prog=program, description=description, epilog="examples:\n" + examples,
                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", metavar="FILE", nargs=files, help="a results file, finished or not")
    parser.add_argument("--select", metavar="KEY=VALUE", action="append", default=[],
                        help="keep one value of an axis, a range LOW:HIGH with its ends, or several with commas "
                        "between; may be repeated")
    return parser


def selected(results: Results, words: Sequence[str]) -> Results:
    """Applies the words of --select. A key that is given twice keeps both values."""
    choices: dict[str, list[str | slice]] = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals:
            raise InputError(f"--select {word}: write KEY=VALUE, as in rho=0.2")
        key = stored_name(key)
        names = results.axis(key).tolist()
        for part in [text] if text in names else (part.strip() for part in text.split(",")):
            ends = [end.strip() or None for end in part.split(":", 2)]
            choices.setdefault(key, []).append(part if part in names or len(ends) == 1 else slice(*ends))
    return results.select(**choices)


def _flush_output() -> None:
    try:
        print(end="", flush=True)
    except OSError as error:
        # Python would try again as it exits, and then end with status 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(f"cannot write to standard output: {error.strerror}") from error


def run_command(parser: argparse.ArgumentParser, words: Sequence[str] | None,
                work: Callable[[argparse.Namespace], None]) -> int:
    """Does the work, says each of its warnings once, and turns a failure into a message and the program's own exit
    codes."""
    try:
        try:
            arguments = parser.parse_args(words)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                work(arguments)
        finally:
            _flush_output()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"{arguments.files[0]}: {message}" if len(arguments.files) == 1 else message, file=sys.stderr)
    return 0
