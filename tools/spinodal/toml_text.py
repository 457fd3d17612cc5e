"""Python's values as the TOML of a job."""
import os
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .errors import InputError


def _string(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"{text!r} is not valid Unicode, as the text of a job must be")
    return '"' + re.sub(r'["\\\x00-\x1f\x7f-\x9f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def _key(name: Any) -> str:
    if not isinstance(name, str):
        raise InputError(f"the job has the key {name!r}, and its keys must be strings")
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)


def toml_value(value: Any, key: str) -> str:
    """On one line. Arrays of any library become lists. `key` names the value in a message."""
    if hasattr(value, "__array__"):
        value = np.asanyarray(value).tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (Real, Decimal)):
        return repr(value if isinstance(value, int) else float(value))
    if isinstance(value, (str, os.PathLike)):
        return _string(os.fsdecode(value))
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pairs(value, f"{key}.")) + " }"
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(toml_value(item, key) for item in value) + "]"
    raise InputError(f"{key} = {value!r} must be a number, a string, a truth value, a list or a dictionary")


def _pairs(table: Mapping[str, Any], prefix: str) -> list[str]:
    return [f"{_key(name)} = {toml_value(value, f'{prefix}{name}')}" for name, value in table.items()]


def toml_document(job: Mapping[str, Any]) -> str:
    tables = {name: value for name, value in job.items() if isinstance(value, Mapping)}
    lines = _pairs({name: value for name, value in job.items() if name not in tables}, "")
    for name, table in tables.items():
        lines += [f"[{_key(name)}]", *_pairs(table, f"{name}.")]
    return "".join(f"{line}\n" for line in lines)
