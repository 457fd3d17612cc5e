#!/usr/bin/python3
"""What formulas add to the cost of a sweep. Usage: tools/bench/tied.py BUILD_DIR"""
import sys
from pathlib import Path

from scaling import ROUNDS, measure

RHO = "alpha = 0.5\nrho = { from = 0.01, to = 0.5, count = 50 }\n"
NOISES = '{ from = 1e-8, to = 0.1, count = 100, scale = "log" }'
SIZES = "{ from = 0.5, to = 10, count = 100 }"

# Both sides of a pair have as many curves and points.
PAIRS = {
    "Δ and π from variables, 5,000 lines of 100 points": (
        f"[vary]\nv = {NOISES}\nk = {SIZES}\n[model]\n{RHO}delta = 'rho * v'\npi = '2 * alpha * k'",
        f"[model]\n{RHO}delta = {NOISES}\npi = {SIZES}"),
    "Δ and π tied to ρ, 5,000 lines of one point": (
        f"[vary]\nv = {NOISES}\n[model]\n{RHO}delta = 'rho * v'\npi = '20 * rho'",
        f"[model]\n{RHO}delta = {NOISES}\npi = 4"),
    "π = 4α along α, 50 lines of 100 points": (
        f"[model]\nrho = 0.2\nalpha = {SIZES}\ndelta = {NOISES.replace('100', '50')}\npi = '4 * alpha'\n"
        "[transitions]\nalong = 'alpha'",
        f"[model]\nrho = 0.2\nalpha = {SIZES}\ndelta = {NOISES.replace('100', '50')}\npi = 4\n"
        "[transitions]\nalong = 'alpha'"),
}


def main() -> None:
    program = Path(sys.argv[1]).resolve() / "spinodal"
    for name, jobs in PAIRS.items():
        tied, untied = (min(measure(program, 1, [job]).cpu_seconds for _ in range(ROUNDS)) for job in jobs)
        print(f"| a tied sweep: {name} | an untied one | {tied / untied:.2f}× ({tied:.2f} s, {untied:.2f} s of CPU) "
              "| at most 2× |")


if __name__ == "__main__":
    main()
