"""Every command writes its output whole or not at all, says why if it cannot, and spares the results of a sweep."""
import fcntl
import os
import resource
import shutil
import subprocess
import sys

import pytest
from conftest import PROGRAM, ROOT

JOB = "[model]\nalpha = 0.5\nrho = 0.2\ndelta = 0.01\npi = { from = 1, to = 8, count = 500 }\n"
EXPORT = [sys.executable, ROOT / "tools/spinodal-export", "job.h5", "--group", "theory"]
PLOT = [sys.executable, ROOT / "tools/spinodal-plot", "job.h5", "--only", "errors", "--dpi", "40"]
GENERATE = [PROGRAM, "generate", "alpha=1", "rho=0.2", "delta=0.01", "pi=4", "--atoms", "8", "-o"]
FIT = [PROGRAM, "fit", "instance.h5", "steps=2", "--atoms", "8", "-o"]
SOLVE = [PROGRAM, "solve", "alpha=0.5", "rho=0.2", "delta=1e-4", "pi=3.5"]

# Each command that writes a file, and the name of that file.
WRITERS = {"export": ([*EXPORT, "-o", "out"], "out"), "plot": (PLOT, "job-errors.png"),
           "generate": ([*GENERATE, "out"], "out"), "fit": ([*FIT, "out"], "out")}
PRINTERS = {"export": EXPORT, "short export": [*EXPORT, "--select", "pi=1"], "export help": [*EXPORT, "--help"],
            "plot": PLOT, "fit": [*FIT, "out"], "solve": SOLVE, "landscape": [*SOLVE, "--landscape"],
            **{words: [PROGRAM, *words.split()] for words in (
                "--help", "--version", "run job.toml", "run job.toml -o new.h5", "plan job.toml", "status job.h5",
                "status job.h5 --json", "slurm job.toml --ranks 2 --time 1h", "score instance.h5 instance.h5")}}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "job.toml").write_text(JOB)
    for command in ([PROGRAM, "run", "job.toml"], [*GENERATE, "instance.h5"]):
        subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def call(inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)

    def run(command, status, most_bytes=resource.RLIM_INFINITY, stdout=subprocess.PIPE):
        done = subprocess.run(command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, text=True,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)))
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done
    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", WRITERS)
def test_the_results_of_a_sweep_are_not_replaced_even_if_damaged(call, tmp_path, name):
    command, output = WRITERS[name]
    whole = (tmp_path / "job.h5").read_bytes()
    (tmp_path / output).symlink_to("other.h5")
    for stored, cause in [(whole, "results of a sweep"), (whole[:3000], "left as it is")]:
        (tmp_path / "other.h5").write_bytes(stored)
        before = contents(tmp_path)
        assert cause in call(command, 2).stderr
        assert contents(tmp_path) == before


@pytest.mark.parametrize("name", WRITERS)
def test_the_name_of_a_run_that_has_not_saved_yet_is_not_taken(call, tmp_path, name):
    command, output = WRITERS[name]
    with open(tmp_path / f"{output}.lock", "w") as lock:
        print("process 1 on elsewhere", file=lock, flush=True)
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "process 1 on elsewhere" in call(command, 2).stderr
    assert not (tmp_path / output).exists()


@pytest.mark.parametrize("name", ["generate", "fit"])
def test_an_instance_or_a_fit_may_be_replaced(call, tmp_path, name):
    call([*GENERATE, "out", "--seed", "2"], 0)
    before = (tmp_path / "out").read_bytes()
    call(WRITERS[name][0], 0)
    assert (tmp_path / "out").read_bytes() != before


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_names_its_cause_and_leaves_the_old_file(call, tmp_path, name):
    command, output = WRITERS[name]
    (tmp_path / output).write_text("old")
    (tmp_path / output).chmod(0o640)
    call(command, 0)
    before = contents(tmp_path)
    assert len(before[output]) > 2000 and (tmp_path / output).stat().st_mode & 0o777 == 0o640
    assert f"cannot write {output}: File too large" in call(command, 1, most_bytes=2000).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", PRINTERS)
def test_output_that_cannot_be_printed_is_a_failure(call, name):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in call(PRINTERS[name], 1, stdout=full).stderr


def test_output_beyond_the_limit_on_a_files_size_is_a_failure(call, tmp_path):
    with open(tmp_path / "out", "w") as out:
        assert "File too large" in call(SOLVE, 1, most_bytes=10, stdout=out).stderr


def test_export_writes_through_a_name_of_its_standard_output(call, tmp_path):
    with open(tmp_path / "out", "w") as out:
        call([*EXPORT, "-o", "/dev/stdout"], 0, stdout=out)
        assert os.path.samestat(os.fstat(out.fileno()), (tmp_path / "out").stat())
    assert (tmp_path / "out").read_text() == call(EXPORT, 0).stdout
