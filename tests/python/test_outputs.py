"""Every command writes its output whole or not at all, says why if it cannot, and spares the results of a sweep."""
import os
import resource
import subprocess
import sys

import pytest
from conftest import ROOT

JOB = "[model]\nalpha = 0.5\nrho = 0.2\ndelta = 0.01\npi = { from = 1, to = 8, count = 500 }\n"
EXPORT = [sys.executable, ROOT / "tools/spinodal-export", "job.h5", "--group", "theory"]
PLOT = [sys.executable, ROOT / "tools/spinodal-plot", "job.h5", "--only", "errors", "--dpi", "40"]

# Each command that writes a file, and the name of that file.
WRITERS = {"export": ([*EXPORT, "-o", "out"], "out"), "plot": (PLOT, "job-errors.png")}
PRINTERS = {"export": EXPORT, "short export": [*EXPORT, "--select", "pi=1"], "export help": [*EXPORT, "--help"],
            "plot": PLOT}


@pytest.fixture
def call(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    cli("run", "job.toml")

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


def test_export_writes_through_a_name_of_its_standard_output(call, tmp_path):
    with open(tmp_path / "out", "w") as out:
        call([*EXPORT, "-o", "/dev/stdout"], 0, stdout=out)
        assert os.path.samestat(os.fstat(out.fileno()), (tmp_path / "out").stat())
    assert (tmp_path / "out").read_text() == call(EXPORT, 0).stdout
