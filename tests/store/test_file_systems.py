"""Locks on the file systems of clusters, which are mocked, and files from another HDF5."""
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, command_line

JOB = """
model = { alpha = 1, rho = 0.2, delta = 0.01, pi = 1 }
trials = { atoms = 4, count = 1, algorithm = "waits" }
algorithms.waits = { method = "external", command = ["sh", "-c", "touch waiting; sleep 600"] }
"""
THEORY = ["--set", "trials=[]"]


def on(file_system):
    if file_system == "local":
        return os.environ
    return {**os.environ, "LD_PRELOAD": str(BUILD / "tests/store/libmock_locks.so"), "FILE_SYSTEM": file_system,
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


@pytest.fixture(autouse=True)
def job(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)


@contextmanager
def waiting(command, folder, file_system):
    """A process, from when it has made the file `waiting`."""
    with subprocess.Popen(command, cwd=folder, env=on(file_system)) as process:
        try:
            while not (folder / "waiting").exists():
                assert process.poll() is None
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def takes_flock(folder, file_system):
    """As the first release does."""
    return subprocess.call(["flock", "--nonblock", "job.h5.lock", "true"], cwd=folder, env=on(file_system)) == 0


@pytest.mark.parametrize("file_system", ["local", "gpfs", "nfs"])
def test_a_run_excludes_another(cli, tmp_path, file_system):
    with waiting(command_line("run", "job.toml"), tmp_path, file_system) as first:
        second = cli("run", "job.toml", *THEORY, env=on(file_system), status=2)
        assert f"another run (process {first.pid} " in second.stderr
        assert takes_flock(tmp_path, file_system) == (file_system == "gpfs")
    cli("run", "job.toml", *THEORY, env=on(file_system))


@pytest.mark.parametrize("file_system", ["local", "nfs"])
def test_the_flock_of_the_first_release_excludes_a_run(cli, tmp_path, file_system):
    holder = ["flock", "--no-fork", "job.h5.lock", "sh", "-c", "touch waiting; exec sleep 600"]
    with waiting(holder, tmp_path, file_system):
        assert "another run" in cli("run", "job.toml", *THEORY, env=on(file_system), status=2).stderr


def test_a_file_system_without_locks_serves_the_program_and_the_package(cli, tmp_path):
    assert not takes_flock(tmp_path, "none")
    cli("run", "job.toml", *THEORY, env=on("none"))
    cli("run", "job.toml", *THEORY, "--set", "model.pi=[1, 2]", env=on("none"))
    script = ("import spinodal; assert spinodal.open('job.h5').theory.status.size == 2;"
              "assert spinodal.fit([[1, 2, 4], [3, 1, 2]], 2, steps=2).f.shape == (2, 2)")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True,
                   env={**on("none"), "PYTHONPATH": str(ROOT / "tools")})


def test_a_sound_file_from_a_newer_hdf5_is_read_or_named_as_such(tmp_path):
    """HDF5 2.2 wrote it, through h5py with libver="latest". It has a compressed /Y, which no HDF5 1.x can read."""
    file = Path(__file__).with_name("from-hdf5-2.h5")
    done = subprocess.run(command_line("fit", file, "steps=2", "--atoms", 2, "-o", tmp_path / "fit.h5"),
                          capture_output=True, text=True)
    assert done.returncode == 0 or (done.returncode == 2 and "a newer HDF5 than this program's 1." in done.stderr)
    assert "damaged" not in done.stderr
