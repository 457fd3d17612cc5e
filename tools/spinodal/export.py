"""spinodal-export: one group of a results file as tidy CSV."""
import argparse
import csv
import math
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import results as results_file
from .arguments import parser_for, run_command, selected
from .errors import InputError
from .extrapolation import extrapolate
from .finite_size import scaling
from .keys import LIST_AXES, formulas
from .output import writing
from .results import Results

_ROWS_AT_ONCE = 20_000
_FITS: dict[str, Callable[[Results], xr.Dataset]] = {"extrapolation": extrapolate, "scaling": scaling}

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_PLAIN_TEXT = re.compile(r"\s*([=+\-@]|(\.?\d[\d.,:/e+\-%]*|true|false)\s*$)|[\t\r]", re.IGNORECASE)


def _as_text(text: str) -> str:
    return "'" + text if _NOT_PLAIN_TEXT.match(text) else text


def _cells(values: NDArray[Any]) -> list[Any]:
    cells: list[Any] = values.tolist()
    return [_as_text(str(cell)) for cell in cells] if values.dtype.kind in "OU" else cells


def _columns(group: xr.Dataset) -> Iterator[tuple[str, xr.DataArray]]:
    """The variables by name. A list, such as the turning points, becomes spinodals_1, spinodals_2 and so on."""
    for name, variable in group.data_vars.items():
        if variable.ndim and variable.dims[-1] in LIST_AXES:
            for k in range(variable.shape[-1]):
                yield f"{name}_{k + 1}", variable[..., k]
        else:
            yield str(name), variable


def write_csv(group: xr.Dataset, out: TextIO) -> None:
    """Writes a row for each point that was asked for, and a column for each axis and variable, with every digit."""
    variables = dict(_columns(group))
    widest = max(variables.values(), key=lambda variable: variable.ndim)
    axes = widest.dims
    sizes = {axis: group.sizes[axis] for axis in axes}
    keys = [*(str(axis) for axis in axes if axis in group.coords), *(key for key in formulas(group) if key in group)]
    named = {**{key: group[key] for key in keys}, **variables}
    columns = {name: array.broadcast_like(widest).transpose(*axes).values for name, array in named.items()}
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    count = math.prod(sizes.values())
    for first in range(0, count, _ROWS_AT_ONCE):
        rows = np.unravel_index(np.arange(first, min(first + _ROWS_AT_ONCE, count)), tuple(sizes.values()))
        kept = columns["status"][rows] != results_file.NOT_ASKED_FOR if "status" in columns else True
        if "step" in axes or "mse_x_limit" in columns:  # the padding of a short trace, or a point without a fit
            kept = kept & np.any([~np.isnan(columns[name][rows]) for name in columns
                                  if "mse" in name and not name.endswith("_sizes")], axis=0)
        if "midpoint" in columns:
            kept = ~np.isnan(columns["midpoint"][rows])
        rows = tuple(index[np.broadcast_to(kept, index.shape)] for index in rows)
        writer.writerows(zip(*(_cells(column[rows]) for column in columns.values())))


def _export(arguments: argparse.Namespace) -> None:
    results = selected(results_file.open(arguments.files[0]), arguments.select)
    name = arguments.group.strip("/")
    if name in _FITS:
        group = _FITS[name](results)
    elif name in results:
        group = results[name]
    else:
        raise InputError(f'{arguments.files[0]} has no group "{name}"{" in this slice" if arguments.select else ""}; '
                         f'choose from {", ".join(results)}')
    # A key that is fixed here and varies elsewhere in the file could not be guessed from the rows.
    axes = {axis for other in results.values() for axis in other.coords}
    group = group.assign({key: value for key, value in group.attrs.items() if key in axes})
    if arguments.output is None:
        write_csv(group, sys.stdout)
        return
    with writing(Path(arguments.output)) as path, open(path, "w", encoding="utf-8", newline="") as out:
        write_csv(group, out)


def main(words: Sequence[str] | None = None) -> int:
    parser = parser_for("spinodal-export", "Writes one group of a results file as tidy CSV, with every digit.",
                        "  spinodal-export quickstart.h5 --group transitions\n"
                        "  spinodal-export quickstart.h5 --group summary --select rho=0.1 -o summary.csv")
    parser.add_argument("--group", required=True, help="theory, student, transitions, trials, summary, traces, "
                        "sample_complexity, runs, failures; extrapolation for the errors' fits against 1/R, or "
                        "scaling for the measured thresholds at each R")
    parser.add_argument("-o", "--output", metavar="CSV", help="the file to write (default: standard output)")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when piped into `head`
    return run_command(parser, words, _export)
