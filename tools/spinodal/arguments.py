"""What the command lines of spinodal-plot and spinodal-export share."""
import argparse
import sys
from collections.abc import Callable, Sequence

from .errors import InputError
from .results import Results


def parser_for(program: str, description: str, examples: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description, epilog="examples:\n" + examples,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", metavar="FILE", help="a results file, finished or not")
    parser.add_argument("--select", metavar="KEY=VALUE", action="append", default=[],
                        help="keep one value of an axis, or several with commas between; may be repeated")
    return parser


def selected(results: Results, words: Sequence[str]) -> Results:
    """Applies the words of --select. A key that is given twice keeps both values."""
    choices: dict[str, list[str]] = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals:
            raise InputError(f"--select {word}: write KEY=VALUE, as in rho=0.2")
        key = key.replace(".", "_")
        is_name = text in results.axis(key).tolist()
        choices.setdefault(key, []).extend([text] if is_name else (part.strip() for part in text.split(",")))
    return results.select(**choices)


def exit_status(work: Callable[[], None]) -> int:
    """Does the work, and turns a failure into a message and the program's own exit codes."""
    try:
        work()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0
