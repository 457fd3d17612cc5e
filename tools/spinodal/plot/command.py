"""spinodal-plot: every figure that a file supports."""
import argparse
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import matplotlib

from .. import results as results_file
from ..arguments import parser_for, run_command, selected
from ..caveats import caveats
from ..errors import InputError
from ..output import writing
from ..theory import read_landscape
from .figures import Panel, Wishes, lay_out, supported_figures
from .free_entropy import landscape
from .slices import error_names
from .style import STYLE

_EXAMPLES = """\
  spinodal-plot quickstart.h5 -o figures
  spinodal-plot phase-diagram.h5 --select rho=0.2 -x pi -y delta --format pdf
  spinodal solve alpha=0.5 rho=0.2 delta=1e-4 pi=3.5 --landscape > point.csv && spinodal-plot point.csv"""


def _figures(arguments: argparse.Namespace) -> dict[str, list[Panel]]:
    path = Path(arguments.file)
    if path.suffix.lower() == ".csv" and path.is_file():
        return {"landscape": [partial(landscape, read_landscape(path.read_text("utf-8-sig", errors="replace")))]}
    results = selected(results_file.open(path), arguments.select)
    x, y = (key and key.replace(".", "_") for key in (arguments.x, arguments.y))
    errors = [error for group, prefix in (("theory", "amp_"), ("trials", "")) if group in results
              for error in error_names(results[group], prefix)] if arguments.error else []
    if missing := set(arguments.error) - set(errors):
        raise InputError(f"--error {min(missing)}: this file's errors are {', '.join(dict.fromkeys(errors))}")
    figures = supported_figures(results, Wishes(x, y, arguments.error))
    if not figures:
        raise InputError(f"{path} has nothing to draw{' in this slice' if arguments.select else ''}: a figure needs "
                         "results at several values of a key, or traces; `spinodal status` prints a single point")
    for caveat in caveats(results):
        warnings.warn(caveat)
    return figures


def _draw(arguments: argparse.Namespace) -> None:
    if not 20 <= arguments.dpi <= 1200:
        raise InputError(f"--dpi {arguments.dpi} must lie in [20, 1200]")
    figures = _figures(arguments)
    if arguments.only:
        if missing := set(arguments.only) - set(figures):
            raise InputError(f"--only {min(missing)}: this file's figures are {', '.join(figures)}")
        figures = {name: figures[name] for name in arguments.only}
    folder = Path(arguments.output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"-o {folder} must be a folder that can be written to: {error.strerror}") from error
    with matplotlib.rc_context(STYLE):
        for name, panels in figures.items():
            path = folder / f"{Path(arguments.file).stem}-{name}.{arguments.format}"
            with writing(path) as file:
                lay_out(panels).savefig(file, format=arguments.format, dpi=arguments.dpi)
            print(path, flush=True)


def main(words: Sequence[str] | None = None) -> int:
    parser = parser_for("spinodal-plot", "Draws every figure that a results file supports, and prints their paths.\n"
                        "FILE may also be a .csv from `spinodal solve --landscape`.", _EXAMPLES)
    parser.add_argument("-o", "--output", metavar="DIR", default=".", help="the folder to write to (default: this one)")
    parser.add_argument("--format", choices=["png", "pdf", "svg"], default="png")
    parser.add_argument("--dpi", type=int, default=200, help="dots an inch (default: 200)")
    parser.add_argument("-x", metavar="KEY", help="the key along the bottom (default: that of the transitions)")
    parser.add_argument("-y", metavar="KEY", help="the key up the side of a map (default: the longest other axis)")
    parser.add_argument("--only", metavar="FIGURE", action="append",
                        help="draw this one alone: phase-diagram, error-maps, errors, denoising, thresholds, success, "
                        "sizes, traces or sample-complexity; may be repeated")
    parser.add_argument("--error", action="append", default=[],
                        help="give a panel to this error alone, such as mse_x, mse_f or mse_z; may be repeated")
    return run_command(parser, words, _draw)
