"""A job whose trials use no CPU and end only when the test lets them, and one whose trial computes for hours."""
import json
from collections import namedtuple

import h5py
import numpy as np
from sweep.stored import assert_same_numbers

TRIALS = 6

LEARNER = r"""
cd "$(dirname "$0")" || exit 1
passes() {
  [ -e open ] && return
  for pass in pass*; do rmdir "$pass" 2>/dev/null && return; done
  return 1
}
if ! passes; then
  echo "$$ $PPID $(uname -n)" >>waiting
  until passes; do sleep 0.1; done
fi
sleep 0.11 # two shorter trials could share a batch, where one that waits would hold back the other's result
echo "$$" >>answered
[ ! -e broken ] || { echo "broken on purpose"; exit 3; }
cp answer.h5 "$2"
"""

JOB = """
[model]
alpha = 0.5
rho = [0.1, 0.2]
delta = 1e-4
pi = 3

[trials]
atoms = 8
count = {count}
algorithm = ["gated"]

[algorithms.gated]
method = "external"
command = ["sh", {learner}]
"""

ENDLESS_JOB = """
model = { alpha = 0.5, rho = 0.2, delta = 1e-2, pi = 2 }
trials = { atoms = 256, count = 1 }
algorithms.amp = { steps = 1000000, tolerance = 0 }
"""

Waiter = namedtuple("Waiter", "pid rank_pid host")


def finished_trials(file):
    """0 if there is no file yet."""
    if not file.exists():
        return 0
    with h5py.File(file) as results:
        return int(np.isin(results["trials/status"][...], (0, 1, 2)).sum())


class GatedJob:
    """work/job.toml, with results in work/job.h5. Its learner gives one fixed answer, scored against each instance."""

    def __init__(self, root):
        self.gate, self.folder = root / "gate", root / "work"
        self.path, self.file = self.folder / "job.toml", self.folder / "job.h5"
        self.gate.mkdir()
        self.folder.mkdir()
        (self.gate / "learner.sh").write_text(LEARNER)
        with h5py.File(self.gate / "answer.h5", "w") as answer:
            answer["F"] = np.random.default_rng(1).normal(size=(4, 8))
        self.path.write_text(JOB.format(count=TRIALS // 2, learner=json.dumps(str(self.gate / "learner.sh"))))

    def let_pass(self, trials):
        for number in range(trials):
            (self.gate / f"pass{number}").mkdir()

    def open(self):
        (self.gate / "open").touch()

    def lines(self, name):
        return (self.gate / name).read_text().splitlines() if (self.gate / name).exists() else []

    def waiters(self):
        """Every learner that has had to wait."""
        return [Waiter(int(pid), int(rank), host) for pid, rank, host in map(str.split, self.lines("waiting"))]

    def done(self):
        return finished_trials(self.file)

    def hold(self, run, ranks=1, done=2):
        """Waits until that many trials are in the file, and each rank is in the middle of another."""
        run.until(lambda: len(self.waiters()) >= ranks and self.done() == done)

    def assert_equals_a_plain_run(self, cli, file=None):
        self.open()
        cli("run", self.path, "-o", self.gate / "plain.h5")
        assert finished_trials(file or self.file) == TRIALS
        assert_same_numbers(file or self.file, self.gate / "plain.h5")

    def assert_resumes(self, cli):
        self.open()
        cli("run", self.path, "-o", self.file)
        self.assert_equals_a_plain_run(cli)
