"""Output files that are written whole or not at all, and never over a sweep's results."""
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def _refuse_results(path: Path, target: Path) -> None:
    """Any HDF5 file is spared, since a damaged results file cannot be told from the others."""
    lock = Path(f"{target}.lock")
    if lock.is_file() and (holder := lock.read_text(errors="replace").strip()):
        raise InputError(f"{path} is the output of a run ({holder}); choose another -o")
    if target.is_file():
        with target.open("r+b") as old:
            if old.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE:
                raise InputError(f"{path} is an HDF5 file, such as the results of a sweep, and is left as it is; "
                                 "choose another -o")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, or a name such as /dev/stdout, whatever that leads to."""
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or path.parent.resolve() in (Path("/dev"), Path("/dev/fd").resolve())


@contextmanager
def _replacement(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    partial = Path(f"{target}.partial-{secrets.token_hex(4)}")
    try:
        if target.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        _refuse_results(path, target)
        partial.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        _refuse_results(path, target)  # a run may have begun meanwhile
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A name to write to. That file takes the place of `path`, or of what it links to, once the block has ended well.

    Raises InputError if `path` may not be written, and an OSError that names it if the writing fails.
    """
    try:
        if _is_stream(path):
            yield path
        else:
            with _replacement(path) as partial:
                yield partial
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
