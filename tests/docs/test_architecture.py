"""The folders of src/ include each other only as the table in docs/architecture.md allows."""
import re

from conftest import ROOT

SOURCE = ROOT / "src"


def allowed_uses():
    """For each folder of the table, those that it names under "uses" and all that they may use in turn."""
    page = (ROOT / "docs/architecture.md").read_text()
    table = re.search(r"^\| folder \|.*\| uses \|\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    allowed = {}
    for row in table.splitlines():
        folder, *_, uses = (cell.replace("`", "").strip() for cell in row.strip("|").split("|"))
        names = list(allowed) if uses == "any" else re.findall(r"[\w/]+", uses)
        assert set(names) <= set(allowed), f"{folder} must stand below all that it uses, so that there is no cycle"
        allowed[folder] = {folder}.union(*(allowed[name] for name in names))
    return allowed


def folder_of(file, folders):
    """The innermost folder of the table that holds a file."""
    holders = [folder for folder in folders if file.startswith(f"{folder}/")]
    assert holders, f"docs/architecture.md has no row for the folder of {file}"
    return max(holders, key=len)


def test_dependencies_run_one_way():
    allowed = allowed_uses()
    includes = [(file.relative_to(SOURCE).as_posix(), header) for file in sorted(SOURCE.rglob("*.[ch]pp"))
                for header in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
                if not header.startswith("spinodal/")]
    assert includes
    assert not [f"{file} includes {header}" for file, header in includes
                if folder_of(header, allowed) not in allowed[folder_of(file, allowed)]]
