"""A Python function as an external algorithm.

Its command has the function's fingerprint, so the program resumes or refuses as it does for any other command. The
function itself lies in a folder that the environment names, since that folder is another in every run.
"""
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle

from . import exchange
from .errors import InputError
from .fingerprint import Fingerprint

FOLDER_VARIABLE = "SPINODAL_LEARNERS"

# Results files hold this text, and would be refused if it changed.
_START = f"import os, runpy; runpy.run_path(os.environ['{FOLDER_VARIABLE}'], run_name='__main__')"


def _store(function: Any, folder: Path) -> str:
    """The user's own modules are stored as they are in memory, so that what runs is what was hashed."""
    fingerprint = Fingerprint(function)
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in fingerprint.own_modules if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        (folder / f"{fingerprint.text}.pickle").write_bytes(pickle.dumps(sys.path) + cloudpickle.dumps(function))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    (folder / "__main__.py").write_bytes(Path(exchange.__file__).read_bytes())
    return fingerprint.text


def with_commands(value: Any, key: str, folder: Path) -> Any:
    """A part of a job, with an external algorithm's table, or its command, in place of each function."""
    is_command = key.endswith(".command") and key.count(".") > 1
    if isinstance(value, Mapping):
        table = {name: with_commands(item, f"{key}.{name}".lstrip("."), folder) for name, item in value.items()}
        return {"method": "external", **table} if "." in key and callable(value.get("command")) else table
    if not callable(value) or not key.startswith("algorithms."):
        return value
    try:
        command = [sys.executable, "-c", _START, _store(value, folder)]
    except (TypeError, pickle.PicklingError, RecursionError) as error:
        raise InputError(f"{key} cannot be sent to another process: {error}; make that object inside the "
                         "function") from error
    return command if is_command else {"method": "external", "command": command}


def left_out(folder: Path) -> list[str]:
    """The quoted names of what the learners have returned and the results file has no place for."""
    note = folder / "left-out"
    return sorted(set(note.read_text("utf-8").splitlines())) if note.exists() else []
