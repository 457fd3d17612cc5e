"""The manual's examples run, its links lead somewhere, and it names all that a user can type or read."""
import os
import re
import subprocess
import sys

import h5py
import matplotlib.pyplot as plt
import pytest
from conftest import BUILD, ROOT

import spinodal
from spinodal import export, plot
from spinodal.plot import command

PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.\w+)\n")

EVERY_GROUP = """
[model]
alpha = 1
rho = 0.2
delta = 0.1
observed = [0.9, 1]
pi = 2
[theory]
rie = true
[trials]
atoms = [4]
trace = true
[sample_complexity]
atoms = [4]
pi = { from = 1, to = 1.1 }
[algorithms.amp]
steps = 4
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    """A block that begins with a file's name is saved; the other sh and python blocks are run."""
    for name, target in {"jobs": ROOT / "jobs", "tools": ROOT / "tools", "build": BUILD}.items():
        (tmp_path / name).symlink_to(target)
    programs = tmp_path / "bin"
    programs.mkdir()
    for name, script in {"python3": "", "spinodal-plot": "tools/spinodal-plot",
                         "spinodal-export": "tools/spinodal-export"}.items():
        (programs / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {script} "$@"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in BLOCK.findall(page.read_text()):
        if named := FILE_NAME.match(text):
            (tmp_path / named[1]).write_text(text)
        elif language == "sh":
            done = subprocess.run(["bash", "-e", "-c", text], capture_output=True, text=True, timeout=600)
            assert done.returncode == 0, text + done.stdout + done.stderr
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
    plt.close("all")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_and_picture_is_linked_to():
    reached, broken = set(), []
    for page in [ROOT / "README.md", *PAGES]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
    assert not {*PAGES, *(ROOT / "docs/images").iterdir()} - reached


def missing_from_manual(names):
    """Those that stand in no code span and no example."""
    names = set(names)
    assert names
    pages = [page.read_text() for page in PAGES]
    code = [block for text in pages for _, block in BLOCK.findall(text)]
    code += [span for text in pages for span in re.findall(r"`([^`]+)`", BLOCK.sub("", text))]
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "\n".join(code)))


def flags_in(help_text):
    return set(re.findall(r"^ {2,10}(-[-a-z]+)", help_text, re.MULTILINE)) - {"-h", "--"}


def test_the_manual_has_every_command_and_flag(cli, capsys):
    overview = cli("--help").stdout
    commands = re.findall(r"^  (\w+) ", overview.lower().split("subcommands:")[1].split("\n\n")[0], re.MULTILINE)
    assert set(commands) >= {"run", "plan", "status", "slurm", "solve", "generate", "score", "fit"}
    helps = [overview, *(cli(name, "--help").stdout for name in commands)]
    for main in (command.main, export.main):
        with pytest.raises(SystemExit):
            main(["--help"])
        helps.append(capsys.readouterr().out)
    assert not missing_from_manual([f"spinodal {name}" for name in commands] + list(flags_in("".join(helps))))


def test_the_manual_has_every_key_of_a_job(cli, tmp_path):
    def choices(change):
        """What the program offers in place of a name that is like none of them."""
        message = cli("plan", "job.toml", "--set", change, status=2).stderr
        return re.findall(r"[\w.-]+", message.split("choose from")[1])

    (tmp_path / "job.toml").write_text(EVERY_GROUP)
    tables = choices("qqqqqqqq=1")
    methods = choices("algorithms.mine.method=qqqqqqqq")
    named = {"seed", "algorithms", "vary", "priors", "activations"}  # these have no keys, or the user's own
    keys = [key for table in set(tables) - named for key in choices(f"{table}.qqqqqqqq=1")]
    settings = [key for method in methods for key in choices(f'algorithms.mine={{method="{method}", qqqqqqqq=1}}')]
    assert {"outlier_delta", "along", "timeout", "ksvd"} <= {*keys, *settings, *methods}
    assert not missing_from_manual(tables + methods + keys + settings)


def test_the_manual_has_every_name_in_a_results_file(cli, tmp_path):
    (tmp_path / "job.toml").write_text(EVERY_GROUP)
    cli("run", "job.toml")
    with h5py.File(tmp_path / "job.h5") as file:
        names = {f"/{group}" for group in file} | {name for group in file.values() for name in group}
        names |= {name for name in file.attrs if not name.startswith(("_", "revision_", "settings_"))}
    # The manual spells out each statistic for the error of X alone.
    names = {re.sub(r"^\w+(?<!pi)_(mean|sem|median)$", r"mse_x_\1", name) for name in names}
    assert not missing_from_manual(re.sub(r"(?<=\w)mse_[fz]$", "mse_x", name) if "rie" not in name else name
                                   for name in names)


def test_the_manual_has_every_python_name_and_environment_variable():
    sources = [*(ROOT / "tools/spinodal").rglob("*.py"), *(ROOT / "src").rglob("*.cpp")]
    variables = {name for path in sources for name in re.findall(r'"(SPINODAL_\w+)"', path.read_text())}
    assert not missing_from_manual([*spinodal.__all__, *plot.__all__, *variables])
