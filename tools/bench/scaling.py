#!/usr/bin/python3
"""How a sweep scales with its ranks and its size. Usage: tools/bench/scaling.py BUILD_DIR

Times are of whole commands, from the launch to the exit, so it needs two idle cores; and 2 GB of memory and of disk.
"""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 3
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_megabytes: float = 0

    def times(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU)"


def theory_job(noises: int, pis: int, share: float = 1) -> str:
    """A grid with 100 values of rho, or the first share of them."""
    return f"""
        [model]
        alpha = 0.5
        rho   = {{ from = 0.005, to = {share / 2}, step = 0.005 }}
        delta = {{ from = 1e-8, to = 1, count = {noises}, scale = "log" }}
        pi    = {{ from = 0.1, to = 10, count = {pis} }}
    """


def trials_job(atoms: int, steps: int, count: int) -> str:
    """Trials that all take the same number of steps."""
    return f"""
        model          = {{ alpha = 0.5, rho = 0.2, delta = 1e-2, eta = 0.01, pi = 4 }}
        trials         = {{ atoms = {atoms}, count = {count} }}
        algorithms.amp = {{ steps = {steps}, tolerance = 0 }}
    """


def measure(program: Path, ranks: int, jobs: list[str]) -> Cost:
    """Runs the jobs one after the other, on one results file."""
    cost = Cost()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        for job in jobs:
            Path(folder, "job.toml").write_text(job)
            began = time.perf_counter()
            run = subprocess.Popen(["mpirun", "-n", str(ranks), program, "run", "job.toml"], cwd=folder,
                                   env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            _, run.returncode, usage = os.wait4(run.pid, 0)
            if run.returncode != 0:
                log.seek(0)
                sys.exit(log.read())
            cost.seconds += time.perf_counter() - began
            cost.cpu_seconds += usage.ru_utime + usage.ru_stime
            cost.peak_megabytes = max(cost.peak_megabytes, usage.ru_maxrss * 1024 / 1e6)
    return cost


def compare_ranks(program: Path, what: str, job: str) -> None:
    """Each side's best round counts, and the rounds alternate."""
    costs = [measure(program, ranks, [job]) for ranks in (1, 2) * ROUNDS]
    one, two = (min(side, key=lambda cost: cost.seconds) for side in (costs[0::2], costs[1::2]))
    print(f"| 2 ranks on 2 cores, {what} | 1 rank | {one.seconds / two.seconds:.2f}× faster: {two.times()} against "
          f"{one.times()} | 1.8× |", flush=True)


def compare_sizes(program: Path, what: str, usual: str, small_jobs: list[str], large_jobs: list[str]) -> None:
    """Each size has a job for half of the work and one for all of it, which resumes from the first one's file."""
    small, large = (measure(program, 1, jobs) for jobs in (small_jobs, large_jobs))
    print(f"| ten times the {what}, saved halfway and resumed: time | {usual} | {large.seconds / small.seconds:.1f}×: "
          f"{large.times()} against {small.times()} | at most 11× |")
    print(f"| the same: memory | {usual} | {large.peak_megabytes / small.peak_megabytes:.1f}×: "
          f"{large.peak_megabytes:.0f} MB against {small.peak_megabytes:.0f} MB | at most 11× |", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve() / "spinodal"
    compare_ranks(program, "400 trials at R = 128", trials_job(128, 100, 400))
    compare_ranks(program, "theory of outlying entries on 10,000 lines of 100 points",
                  theory_job(100, 100) + "outlier_share = 0.1")
    compare_ranks(program, "theory on 200,000 lines of 10 points", theory_job(2000, 10))
    compare_ranks(program, "theory on 10,000 lines of 100 points", theory_job(100, 100))
    compare_sizes(program, "grid points", "a million points",
                  *([theory_job(noises, 100, share) for share in (0.5, 1)] for noises in (100, 1000)))
    compare_sizes(program, "trials", "10,000 trials at R = 8",
                  *([trials_job(8, 2, count // 2), trials_job(8, 2, count)] for count in (10_000, 100_000)))


if __name__ == "__main__":
    main()
