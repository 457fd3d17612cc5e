"""The commands that look at a job or a file without running it, and the limits on a job."""
import json

import numpy as np
import pytest

from stored import load

JOB = """
[model]
alpha = 0.5
rho = [0.1, 0.2]
delta = 1e-4
pi = { from = 1, to = 8, count = 5000 }

[trials]
atoms = 16
count = 3
start = "informed"
pi = [4, 8]

[algorithms.amp]
steps = 50
"""


@pytest.fixture(autouse=True)
def job(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)


def test_plan_counts_the_work_sizes_the_file_and_writes_nothing(cli, tmp_path):
    plan = json.loads(cli("plan", "job.toml", "--json", "--ranks", 4).stdout)
    assert (plan["points"], plan["lines"], plan["trials"], plan["done"]) == (10000, 2, 12, 0)
    assert plan["core_hours"] * 3600 >= plan["wall_seconds"] >= plan["longest_task_seconds"] > 0
    assert [path.name for path in tmp_path.iterdir()] == ["job.toml"]
    cli("run", "job.toml")
    assert plan["file_bytes"] == pytest.approx((tmp_path / "job.h5").stat().st_size, rel=0.3)
    after = json.loads(cli("plan", "job.toml", "--json").stdout)
    assert (after["done"], after["core_hours"]) == (10012, 0)


def test_plan_warns_of_a_task_that_is_longer_than_the_time_limit(cli, tmp_path):
    slow = ["--set", "trials={ atoms = 16, algorithm = 'slow', rho = 0.1, pi = 4 }", "--set",
            "algorithms.slow={ method = 'external', command = ['sh', 'slow.sh'] }"]
    cli("generate", "alpha=0.5", "delta=0", "pi=4", "--atoms", 16, "-o", "answer.h5")
    (tmp_path / "slow.sh").write_text('sleep 1.5; cp answer.h5 "$2"')
    assert "longer than the time limit" in cli("plan", "job.toml", *slow, "--time-limit", "1s").stderr
    assert "time limit" not in cli("plan", "job.toml", "--time-limit", "1h").stderr


def test_status_shows_what_the_run_showed(cli, tmp_path):
    table = cli("run", "job.toml").stdout
    text = cli("status", "job.h5").stdout
    assert "job.h5 is complete: 10012 of 10012 done" in text
    assert table.strip() in text
    status = json.loads(cli("status", "job.h5", "--json").stdout)
    assert (status["complete"], status["done"], status["total"], status["rho"]) == (True, 10012, 10012, [0.1, 0.2])
    np.testing.assert_array_equal(status["pi_amp"], load(tmp_path / "job.h5", "transitions").pi_amp.squeeze())


@pytest.mark.parametrize("command", ["run", "plan"])
def test_a_job_past_a_limit_is_refused_before_any_work(cli, tmp_path, command):
    (tmp_path / "long.toml").write_text(JOB + "#" * 2 ** 20)
    before = set(tmp_path.iterdir())
    for arguments, words in [
        (["absent.toml"], ["absent.toml", "No such file"]),
        (["."], ["Is a directory"]),
        (["long.toml"], [str(len(JOB) + 2 ** 20), "1 MiB"]),
        (["job.toml", "--set", "model.alpha={ from = 1, to = 2, count = 100000 }"], ["1000000000 grid points", "1e8"]),
        (["job.toml", "--set", "trials.atoms=1000000"], ["trials.atoms", "TiB of memory", "limit"]),
        (["job.toml", "--threads", 0], ["--threads 0"]),
    ]:
        message = cli(command, *arguments, status=2).stderr
        assert all(word in message for word in words), message
    assert set(tmp_path.iterdir()) == before


def test_traces_that_are_added_later_count_as_work(cli):
    cli("run", "job.toml")
    cli("run", "job.toml", "--set", "trials.trace=true", "--time-limit", "0.001s", status=1)  # too short for any
    status = json.loads(cli("status", "job.h5", "--json").stdout)
    assert (status["complete"], status["done"], status["total"]) == (False, 10012, 10024)


@pytest.mark.parametrize("command", [["plan"], ["slurm", "--ranks", 2, "--time", "1h"]])
def test_what_a_run_would_refuse_is_found_beforehand(cli, command):
    cli("run", "job.toml")
    assert "seed = 2" in cli(*command, "job.toml", "--set", "seed=2", status=2).stderr
    assert "empty" in cli(*command, "job.toml", "-o", "", status=2).stderr
    assert "warning" in cli(*command, "job.toml", "-o", "no/such/folder.h5").stderr
