"""What `run` refuses, and what it shows."""
import os
import pty
import re
import resource
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import PROGRAM, SANITIZED, command_line
from gated_job import GatedJob
from own_network import own_network  # noqa: F401
from processes import Background, cpu_seconds


@pytest.mark.parametrize("arguments, message", [
    (["--set", "model.detla=1"], 'did you mean "delta"'),
    (["--no-such-option"], "--no-such-option"),
    (["-o", "absent/out.h5"], "the folder absent does not exist"),
    (["--set", "trials.atoms=1000000"], "memory"),
])
def test_bad_input_gives_one_message_for_all_ranks_and_no_work(cli, tmp_path, arguments, message):
    job = GatedJob(tmp_path)
    done = cli("run", job.path, *arguments, ranks=3, status=2)
    assert sum(message in line for line in done.stderr.splitlines()) == 1
    assert done.stdout == "" and job.waiters() == []
    assert sorted(os.listdir(tmp_path)) == ["gate", "work"]


@pytest.mark.parametrize("limit, fault", [("90", "unit"), ("1:30", "unit"), ("0s", "more than zero"), ("-5s", "not a"),
                                          ("2 weeks", "not a"), ("1:2:3:4", "not a"), ("1.2.3h", "not a")])
def test_an_ambiguous_or_malformed_time_limit_is_refused(cli, tmp_path, limit, fault):
    assert fault in cli("run", GatedJob(tmp_path).path, f"--time-limit={limit}", status=2).stderr


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer cannot start under a memory limit")
def test_the_memory_limit_of_the_process_counts(cli, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (2 ** 30, 2 ** 30))
    done = cli("run", GatedJob(tmp_path).path, "--set", "trials.atoms=6000", status=2, preexec_fn=limit)
    assert "memory" in done.stderr


def test_more_threads_than_cores_gets_a_warning(cli, tmp_path):
    job = GatedJob(tmp_path)
    job.open()
    one_core = {min(os.sched_getaffinity(0))}
    done = cli("run", job.path, "--threads", 2, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert "warning: --threads 2" in done.stderr


@pytest.mark.parametrize("told", [1, 3])
def test_a_rank_has_the_blas_threads_that_it_is_told_whatever_the_environment_says(tmp_path, told):
    job = GatedJob(tmp_path)
    arguments = ["--threads", told] if told > 1 else []
    with Background(command_line("run", job.path, *arguments), job.folder, {"OPENBLAS_NUM_THREADS": "2"}) as run:
        job.hold(run, done=0)
        assert os.sched_getaffinity(run.pid) == os.sched_getaffinity(0)
        # One more thread talks, and another comes and goes with each save.
        run.until(lambda: len(os.listdir(f"/proc/{run.pid}/task")) == told + 1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
@pytest.mark.parametrize("algorithm, binding, most", [("amp", {"OMP_PROC_BIND": "true"}, 4),
                                                      ("mod", {"OMP_PLACES": "cores"}, 3)])
def test_with_openmp_in_blas_a_trial_has_the_threads_that_it_is_told_on_all_cores(tmp_path, algorithm, binding, most):
    """One more thread talks. mod computes on BLAS's threads, and amp on its own while BLAS's second one sleeps."""
    blas = next(Path("/usr/lib").glob("*/openblas-openmp/libopenblas.so.0"), None)
    if not blas:
        pytest.skip("only Debian keeps an OpenMP build of OpenBLAS beside the usual one")
    (tmp_path / "job.toml").write_text(f"""
        model = {{ alpha = 0.5, rho = 0.2, delta = 1e-2, pi = 4 }}
        trials = {{ atoms = 256, count = 1, algorithm = ["{algorithm}"] }}
        algorithms.{algorithm} = {{ steps = 1000000, tolerance = 0 }}""")
    variables = {"LD_PRELOAD": str(blas), "ASAN_OPTIONS": "verify_asan_link_order=0", "OMP_NUM_THREADS": "5", **binding}
    with Background(command_line("run", "job.toml", "--threads", 2), tmp_path, variables) as run:
        def computing():
            threads = [int(name) for name in os.listdir(f"/proc/{run.pid}/task") if int(name) != run.pid]
            return [thread for thread in threads if cpu_seconds(f"{run.pid}/task/{thread}") > 0.3]
        run.until(lambda: len(computing()) >= 2)
        assert [os.sched_getaffinity(thread) for thread in computing()] == [os.sched_getaffinity(0)] * 2
        run.until(lambda: len(os.listdir(f"/proc/{run.pid}/task")) <= most)


def test_ranks_of_different_builds_are_refused(cli, tmp_path):
    job = GatedJob(tmp_path)
    version = cli("--version").stdout.split()[1]
    other = "9" + version[1:]
    copy = tmp_path / "other"
    copy.write_bytes(PROGRAM.read_bytes().replace(f"{version}\0".encode(), f"{other}\0".encode()))
    copy.chmod(0o755)
    done = cli("run", job.path, ":", "-n", 1, copy, "run", job.path, ranks=1, status=2)
    assert re.search(rf"runs spinodal {version}.*, but \S+ runs {other}", done.stderr)


def test_a_log_gets_plain_lines_and_the_table_goes_to_standard_output(tmp_path):
    job = GatedJob(tmp_path)
    with open(tmp_path / "table", "w") as table, \
            Background(command_line("run", job.path, ranks=2), job.folder, stdout=table) as run:
        run.until(lambda: re.search(r"\nafter .*: \d+ of \d+ done, (about .* left|taking longer.*)\n", run.output))
        job.open()
        assert run.status() == 0
        assert not re.search(b"[\r\x1b]", run.log.read_bytes()) and "pi_amp" not in run.output
    assert "pi_amp" in (tmp_path / "table").read_text()


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path, ranks):
    job = GatedJob(tmp_path)
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows(pattern):
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 16))
        return re.search(pattern, shown)

    with Background(command_line("run", job.path, ranks=ranks), job.folder, {"TERM": "xterm"}, stderr=terminal) as run:
        run.until(lambda: shows(rb"\r\x1b\[K\[[#-]+\] \d+ of \d+ done, about .* left"))
        job.open()
        run.until(lambda: shows(rb"\r\x1b\[Kjob.h5: (\d+) of \1 done in"))
        assert run.status() == 0
    os.close(screen)
    os.close(terminal)
