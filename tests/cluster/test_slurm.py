"""The `slurm` command and the scripts of jobs/, on a real Slurm."""
import json
import os
import pty
import re
import signal

import pytest
from conftest import BUILD, PROGRAM, ROOT
from gated_job import TRIALS, GatedJob, finished_trials
from own_network import own_network  # noqa: F401
from private_slurm import private_slurm
from processes import Background

AWKWARD = """it's "$(touch x)" `touch x` $HOME \\ #1"""


@pytest.fixture
def slurm():
    with private_slurm() as cluster:
        yield cluster


def script_for(cli, job, *arguments):
    return cli("slurm", job.path, "--ranks", 2, *arguments).stdout


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_job_is_stopped_requeued_and_finished_with_the_numbers_of_a_plain_run(cli, tmp_path, slurm, launcher):
    job = GatedJob(tmp_path)
    job.path = job.path.rename(job.folder / f"{AWKWARD}.toml")
    job.file = job.folder / f"{AWKWARD}.h5"
    job.let_pass(2)
    script = script_for(cli, job, "-o", job.file, "--time", "1h", "--launcher", launcher, "--fresh", "--",
                        "--comment", AWKWARD, "--output=log")
    number = slurm.submit(input=script, cwd=tmp_path)
    assert slurm.field(number, "Comment").strip() == slurm.field(number, "JobName") == AWKWARD
    slurm.until(number, lambda: len(job.waiters()) == 2 and job.done() == 2)
    slurm("scancel", "--batch", "--signal=USR1", number)
    assert slurm.wait_until_off_the_node(number) == "PENDING"

    job.open()
    slurm.release(number)
    slurm.until(number, lambda: job.done() == TRIALS)
    assert slurm.wait_until_off_the_node(number) == "COMPLETED"
    log = (tmp_path / "log").read_text()
    assert "stopped by SIGUSR1" in log and len(re.findall(r"running on 2 ranks for at most 5\d min", log)) == 2
    assert len(job.lines("answered")) == TRIALS, "--fresh holds for the first allocation only"
    assert not list(tmp_path.rglob("x"))
    job.assert_equals_a_plain_run(cli)


def test_without_a_warning_a_job_stops_in_time_and_one_that_gets_nowhere_is_not_requeued(tmp_path, slurm):
    jobs = {}
    for name in ("advancing", "stuck"):  # side by side, since the shortest allocation is a minute
        (tmp_path / name).mkdir()
        jobs[name] = GatedJob(tmp_path / name)
    stuck = jobs["stuck"]
    with Background([PROGRAM, "run", "job.toml"], stuck.folder) as theory_only:
        theory_only.until(stuck.waiters)
        theory_only.process.terminate()
        assert theory_only.status() == 75
    unwarned = ["--time=1", "--ntasks=2", "--signal=B:CONT", "--output=log", ROOT / "jobs/srun.sbatch", "job.toml"]
    numbers = {name: slurm.submit(*unwarned, cwd=job.folder) for name, job in jobs.items()}
    assert slurm.wait_until_off_the_node(numbers["advancing"]) == "PENDING"
    assert "stopped at the time limit" in (jobs["advancing"].folder / "log").read_text()
    assert slurm.wait_until_off_the_node(numbers["stuck"]) == "FAILED"
    assert "could not finish even one task" in (stuck.folder / "log").read_text()


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_killed_worker_fails_the_job_and_a_cancelled_one_stays_cancelled(tmp_path, slurm, launcher):
    job = GatedJob(tmp_path)
    script = ["--ntasks=2", ROOT / f"jobs/{launcher}.sbatch", "job.toml"]
    number = slurm.submit(*script, cwd=job.folder)
    slurm.until(number, lambda: len(job.waiters()) == 2)
    master = int((job.folder / "job.h5.lock").read_text().split()[1])
    os.kill(next(waiter.rank_pid for waiter in job.waiters() if waiter.rank_pid != master), signal.SIGKILL)
    assert slurm.wait_until_off_the_node(number) == "FAILED"

    job.let_pass(1)
    number = slurm.submit(*script, cwd=job.folder)
    slurm.until(number, lambda: len(job.waiters()) == 4 and finished_trials(job.file) == 1)
    slurm("scancel", number)
    assert slurm.wait_until_off_the_node(number) == "CANCELLED"


def test_a_rank_that_is_slow_to_leave_does_not_hide_the_status_from_srun(tmp_path, slurm):
    job = GatedJob(tmp_path)
    slow = '"$@"; status=$?; [ "$SLURM_PROCID" = 0 ] || sleep 0.3; exit $status'
    with Background(["srun", "--mpi=pmix", "-K", "-n", "2", "sh", "-c", slow, "sh", PROGRAM, "run", "job.toml"],
                    job.folder, slurm.env) as run:
        job.hold(run, ranks=2, done=0)
        os.kill(job.waiters()[0].rank_pid, signal.SIGUSR1)
        assert run.status() == 75


def test_plain_srun_is_refused_with_the_right_command_unless_it_starts_one_process(tmp_path, slurm):
    job = GatedJob(tmp_path)
    job.open()
    refused = slurm("srun", "-n", 3, PROGRAM, "run", "job.toml", cwd=job.folder, check=False)
    assert refused.returncode == 2 and refused.stderr.count("srun --mpi=pmix spinodal run") == 1
    assert not job.file.exists()
    slurm("srun", "-n", 1, PROGRAM, "run", "job.toml", cwd=job.folder)
    assert job.done() == TRIALS


def test_copies_that_pmix_has_not_joined_are_refused(tmp_path, slurm):
    """The mock of an MPI library without PMIx makes each process a world of its own."""
    job = GatedJob(tmp_path)
    job.open()
    refused = slurm("srun", "--mpi=pmix", "-n", 2, "env", f"LD_PRELOAD={BUILD}/tests/cluster/libunjoined.so",
                    "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0", PROGRAM, "run", "job.toml",
                    cwd=job.folder, check=False)
    assert refused.returncode == 2 and refused.stderr.count("started 2 separate copies") == 1
    assert not job.file.exists()


@pytest.mark.parametrize("default", ["none", "pmi2", "pmix"])
def test_in_the_shell_of_srun_a_plain_run_is_alone_and_launchers_work_as_elsewhere(tmp_path, slurm, default):
    job = GatedJob(tmp_path)
    job.open()
    typed = """[ "$SLURM_PROCID" = 0 ] || exit 0
               spinodal run job.toml -o plain.h5 2>plain
               srun --overlap --mpi=pmix -n 2 spinodal run job.toml -o joined.h5 2>joined
               [ "$SLURM_MPI_TYPE" = pmix ] || srun --overlap --mpi=none -n 2 spinodal run job.toml 2>apart
               exit 0"""
    screen, terminal = pty.openpty()
    with Background(["srun", f"--mpi={default}", "-n", "2", "--pty", "bash", "-c", typed], job.folder, slurm.env,
                    stdin=terminal, stdout=terminal) as run:
        assert run.status() == 0
    os.close(screen)
    os.close(terminal)
    for name, ranks in {"plain": "1 rank", "joined": "2 ranks"}.items():
        assert f"running on {ranks}" in (job.folder / name).read_text()
        assert finished_trials(job.folder / f"{name}.h5") == TRIALS
    assert default == "pmix" or (job.folder / "apart").read_text().count("started 2 separate copies") == 1


def test_an_external_learner_may_start_mpi_under_srun(tmp_path, slurm):
    job = GatedJob(tmp_path)
    command = ["env", "OMPI_MCA_oob_tcp_if_include=lo",  # as own_network has it
               "sh", "-c", f'{BUILD}/tests/cluster/mpi_alone && cp {job.gate}/answer.h5 "$2"', "sh"]
    slurm("srun", "--mpi=pmix", "-n", 2, PROGRAM, "run", "job.toml", "--set", "trials.count=1", "--set",
          f"algorithms.gated.command={json.dumps(command)}", cwd=job.folder)
    assert job.done() == 2


def test_a_task_of_an_array_requeues_itself_alone(tmp_path, slurm):
    jobs = []
    for task in "01":
        (tmp_path / task).mkdir()
        jobs.append(GatedJob(tmp_path / task))
    script = (ROOT / "jobs/srun.sbatch").read_text().replace("\nrun=(", "\ncd $SLURM_ARRAY_TASK_ID/work\nrun=(")
    (tmp_path / "script").write_text(script)
    array = slurm.submit("--array=0-1", "--ntasks=1", "script", "job.toml", cwd=tmp_path)
    slurm.until(array, lambda: all(job.waiters() for job in jobs))
    assert slurm.field(f"{array}_1", "JobId") == array, "the last task has the id of the whole array"
    os.kill(jobs[1].waiters()[0].rank_pid, signal.SIGUSR1)
    assert slurm.wait_until_off_the_node(f"{array}_1") == "PENDING"
    jobs[0].open()
    assert slurm.wait_until_off_the_node(f"{array}_0") == "COMPLETED"


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_ready_scripts_supervise_a_run_as_the_printed_ones_do(cli, tmp_path, launcher):
    def supervision(script):
        return script[script.index("# Slurm's warning"):]
    printed = script_for(cli, GatedJob(tmp_path), "--time", "1h", "--launcher", launcher)
    assert supervision(printed) == supervision((ROOT / f"jobs/{launcher}.sbatch").read_text())


@pytest.mark.parametrize("typed, meant", [("90", "01:30:00"), ("30:00", "00:30:00"), ("2-12", "2-12:00:00"),
                                          ("36h", "1-12:00:00"), ("1h30m", "01:30:00"), ("1.5min", "00:01:30")])
def test_the_time_is_read_as_sbatch_or_a_person_means_it(cli, tmp_path, typed, meant):
    assert f"#SBATCH --time={meant}\n" in script_for(cli, GatedJob(tmp_path), "--time", typed)


@pytest.mark.parametrize("arguments, message", [(["--time", "soon"], "not a duration"),
                                                (["--time", "1h", "--set", "seeed=1"], "seeed"),
                                                (["--time", "1h", "--launcher", "aprun"], "srun or mpirun"),
                                                (["--time", "1h", "--", "long"], "not an option"),
                                                (["--time", "1h", "--", "--comment=a\ntouch x"], "line break")])
def test_no_script_is_printed_for_bad_input(cli, tmp_path, arguments, message):
    done = cli("slurm", GatedJob(tmp_path).path, "--ranks", 2, *arguments, status=2)
    assert message in done.stderr and done.stdout == ""
