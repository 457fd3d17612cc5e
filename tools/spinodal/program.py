"""Calls to the program `spinodal`."""
import json
import math
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .errors import InputError
from .toml_text import toml_value

FAILED, BAD_INPUT, STOPPED_EARLY = 1, 2, 75  # exit statuses


def find_program() -> str:
    """$SPINODAL_PROGRAM; else the one on the PATH; else that of the checkout or installation that has this package."""
    package = Path(__file__).resolve().parent
    nearby = os.pathsep.join(os.path.normpath(package / folder) for folder in ("../../build", "../../../../bin"))
    found = os.environ.get("SPINODAL_PROGRAM") or shutil.which("spinodal") or shutil.which("spinodal", path=nearby)
    if found is None:
        raise FileNotFoundError("the program spinodal is not on the PATH; install it, or set SPINODAL_PROGRAM to it")
    return found


def dotted(keys: Mapping[str, Any]) -> dict[str, Any]:
    """With priors={"mine": {"weights": w}} as priors.mine.weights."""
    flat: dict[str, Any] = {}
    for key, value in keys.items():
        flat |= dotted({f"{key}.{name}": value[name] for name in value}) if isinstance(value, Mapping) else {key: value}
    return flat


def call(*words: object, keys: dict[str, Any]) -> str:
    """Runs the program with the words and KEY=VALUE for each key, and returns its standard output."""
    assignments = [f"{key}={value if isinstance(value, str) else toml_value(value, key)}"
                   for key, value in dotted(keys).items()]
    done = subprocess.run([find_program(), *map(str, words), *assignments], capture_output=True, text=True)
    if done.returncode == BAD_INPUT:
        raise InputError(done.stderr.strip())
    if done.returncode != 0:
        raise RuntimeError(f"spinodal {words[0]} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def _with_floats(value: Any) -> Any:
    """Undoes JSON's stand-ins for NaN and infinity."""
    if isinstance(value, dict):
        return {name: _with_floats(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    if value is None:
        return math.nan
    return float(value) if value in ("inf", "-inf") else value


def call_for_json(*words: object, keys: dict[str, Any]) -> dict[str, Any]:
    answer: dict[str, Any] = _with_floats(json.loads(call(*words, "--json", keys=keys)))
    return answer
