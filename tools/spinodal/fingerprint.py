"""A hash of what a Python function computes, which is the same in every process that defines it alike.

Its pickle will not do: that has line numbers, the name of a notebook's cell, and sets in the order of their hashes.
"""
import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_LIBRARIES = [Path(__file__).resolve().parent, *(Path(folder).resolve() for folder in _INSTALLED)]
_PROTOCOL = 4  # of pickle; the last in which an array is reduced to plain bytes

# What Python itself puts into a class or a module.
_BOOKKEEPING = {"__builtins__", "__cached__", "__dict__", "__doc__", "__file__", "__firstlineno__", "__loader__",
                "__module__", "__path__", "__slotnames__", "__spec__", "__warningregistry__", "__weakref__",
                "_abc_impl"}


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _members(owner: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name not in _BOOKKEEPING}


def _is_importable(thing: Any) -> bool:
    found: Any = sys.modules.get(thing.__module__)
    for name in thing.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is thing


class Fingerprint:
    """It covers the code and every value that the code can reach, but knows an installed library by its name alone."""

    def __init__(self, function: Any) -> None:
        self.own_modules: set[ModuleType] = set()  # those that it met, other than installed ones
        self._known: dict[int, tuple[Any, bytes]] = {}  # each keeps its object alive, and so its id its own
        self.text = self._digest(function).hex()[:16]

    def _is_own(self, name: str | None) -> bool:
        module = sys.modules.get(name or "")
        if module is None or name == "__main__":
            return True
        file = Path(getattr(module, "__file__", None) or "")
        if file.suffix != ".py" or any(file.resolve().is_relative_to(folder) for folder in _LIBRARIES):
            return False
        self.own_modules.add(module)
        return True

    def _digest(self, thing: Any) -> bytes:
        kind = type(thing)
        if thing is None or kind in (bool, int, float, complex, str, bytes):
            return hashlib.sha256(b"bytes" + thing if kind is bytes else ascii(thing).encode()).digest()
        if id(thing) not in self._known:
            self._known[id(thing)] = thing, ascii(getattr(thing, "__qualname__", "a cycle")).encode()
            digests = [self._digest(part) for part in self._parts(thing)]
            joined = b"".join(sorted(digests) if kind in (set, frozenset) else digests)
            self._known[id(thing)] = thing, hashlib.sha256(kind.__name__.encode() + joined).digest()
        return self._known[id(thing)][1]

    def _parts(self, thing: Any) -> list[Any]:
        if type(thing) in (tuple, list, set, frozenset):
            return list(thing)
        if type(thing) is dict:
            return list(thing.items())
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, thing.co_freevars,
                    thing.co_argcount, thing.co_kwonlyargcount, getattr(thing, "co_exceptiontable", None)]
        if isinstance(thing, CellType):
            return [] if thing == CellType() else [thing.cell_contents]
        if isinstance(thing, ModuleType):
            return [_members(thing) if self._is_own(thing.__name__) else thing.__name__]
        if isinstance(thing, FunctionType):
            return self._function_parts(thing)
        if isinstance(thing, type):
            is_own = self._is_own(thing.__module__)
            return [thing.__name__, (thing.__bases__, _members(thing)) if is_own else thing.__module__]
        reducer = cloudpickle.CloudPickler.dispatch_table.get(type(thing))
        reduced = reducer(thing) if reducer else thing.__reduce_ex__(_PROTOCOL)
        if isinstance(reduced, str):  # known by its name, as a compiled or a cached function is
            home = getattr(thing, "__module__", None)
            return [reduced, getattr(thing, "__wrapped__", None) if self._is_own(home) else home]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        if not self._is_own(function.__module__) and _is_importable(function):
            return [function.__module__, function.__qualname__]
        scope = function.__globals__ if self._is_own(function.__globals__.get("__name__")) else {}
        used = {name: scope[name] for name in _global_names(function.__code__) if name in scope}
        return [function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__, used,
                vars(function)]
