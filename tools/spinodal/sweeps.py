"""`spinodal run` from Python."""
import os
import re
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import learners, results
from .errors import InputError
from .program import BAD_INPUT, FAILED, STOPPED_EARLY, find_program
from .toml_text import toml_document, toml_value
from .watch import watch

_KEYWORDS = {"another -o": "another output=", " --fresh": " fresh=True"}  # in place of flags that a message names


def _version(path: Path) -> tuple[int, int] | None:
    """Each save makes a new file."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def _launcher(ranks: int) -> list[str]:
    if ranks < 1:
        raise InputError(f"ranks = {ranks} must be 1 or more")
    return ["mpirun", "-n", str(ranks), "--bind-to", "none", "-x", learners.FOLDER_VARIABLE] if ranks > 1 else []


def _in_pythons_terms(message: str, folder: str) -> str:
    message = re.sub(re.escape(f"{folder}/job.toml") + r"(:\d+)?", "the job", message)
    for flag, keyword in _KEYWORDS.items():
        message = message.replace(flag, keyword)
    return re.sub(r"--redo ([\w.-]+)", r'redo="\1"', message)


def _outcome(status: int, message: str, output: Path, has_saved: bool) -> results.Results:
    if status == BAD_INPUT:
        raise InputError(message)
    found = results.open(output) if status in (0, STOPPED_EARLY) or (status == FAILED and has_saved) else None
    failures: list[str] = found.failures["message"].values.tolist() if found is not None else []
    if found is None or (status == FAILED and not failures):
        raise RuntimeError(f"spinodal run ended with status {status}: {message}")
    if status != 0:
        first = f"\n{found.failures['task'].values[0]}: {failures[0]}" if failures else ""
        warnings.warn(f"the results are unfinished; {message.splitlines()[-1]}{first}", stacklevel=3)
    return found


def run(job: Mapping[str, Any] | str | os.PathLike[str], output: str | os.PathLike[str] | None = None, *,
        overrides: Mapping[str, Any] | None = None, ranks: int = 1, threads: int = 1,
        time_limit: str | float | None = None, redo: str | Sequence[str] = (), fresh: bool = False,
        progress: bool = True) -> results.Results:
    """Runs or resumes a job, which is a TOML file or a dictionary with its tables, and returns the results.

    They are kept in `output`: by default the file's name with .h5, or job.h5, in the current folder. `overrides` has
    dotted keys, as --set does, and `time_limit` is in seconds, or a text such as "2h". A function may stand for a table
    of "algorithms", or for its "command": it gets DATA.h5 as a dictionary, and returns ESTIMATE.h5 as one,
    in which a further number, such as "loss", is kept as extra_loss.

    KeyboardInterrupt is passed on once the run has saved and ended. Unfinished results come with a warning.
    """
    path = Path(output or ("job.h5" if isinstance(job, Mapping) else Path(job).stem + ".h5"))
    launcher, before = _launcher(ranks), _version(path)
    seen_by_all_hosts = path.absolute().parent if launcher and os.access(path.parent, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="spinodal-", dir=seen_by_all_hosts) as name:
        folder = Path(name)
        source = folder / "job.toml" if isinstance(job, Mapping) else Path(job)
        if isinstance(job, Mapping):
            source.write_text(toml_document(learners.with_commands(job, "", folder)), encoding="utf-8")
        options = [f"--output={path}", f"--threads={threads}", *["--fresh"] * fresh]
        options += [f"--redo={algorithm}" for algorithm in ([redo] if isinstance(redo, str) else redo)]
        options += [f"--set={key}={toml_value(learners.with_commands(value, key, folder), key)}"
                    for key, value in (overrides or {}).items()]
        if time_limit is not None:
            options.append(f"--time-limit={time_limit}{'' if isinstance(time_limit, str) else 's'}")
        try:
            status, message = watch([*launcher, find_program(), "run", str(source.absolute()), *options],
                                    {**os.environ, learners.FOLDER_VARIABLE: name}, progress)
        finally:
            if names := learners.left_out(folder):
                warnings.warn(f"a learner returned {', '.join(names)}, which the results do not keep; they keep "
                              "single numbers, under names of letters, digits and _", stacklevel=2)
    return _outcome(status, _in_pythons_terms(message, name), path, _version(path) != before)
