"""Fixtures for the tests that drive the built program as a user would."""
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SPINODAL_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "spinodal"
SANITIZED = "CMAKE_BUILD_TYPE:STRING=Sanitize" in (BUILD / "CMakeCache.txt").read_text()

sys.path.insert(0, str(ROOT / "tools"))
os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OPENBLAS_NUM_THREADS="1",
                  MPLBACKEND="Agg", PATH=f"{BUILD}{os.pathsep}{os.environ['PATH']}")


def command_line(*arguments, ranks=None):
    """The program with its arguments, under mpirun if `ranks` is given."""
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks else []
    return [*launcher, str(PROGRAM), *map(str, arguments)]


@pytest.fixture
def cli(tmp_path):
    """Runs the program in a scratch folder, checks its exit status and returns the finished process."""
    def run(*arguments, ranks=None, status=0, timeout=600, **options):
        done = subprocess.run(command_line(*arguments, ranks=ranks), cwd=tmp_path, capture_output=True, text=True,
                              timeout=timeout, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done
    return run
