"""The product outside the checkout: cmake --install, the Debian package, and pip."""
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT, SANITIZED


def call(*words, cwd, **environment):
    """Runs a command with nothing of the checkout or the build in its environment."""
    path = os.pathsep.join(folder for folder in os.environ["PATH"].split(os.pathsep) if folder != str(BUILD))
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "SPINODAL"))}
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True,
                          env={**clean, "PATH": path, **environment})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installation_that_was_moved_runs_plots_and_links(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / "first", cwd=tmp_path)
    prefix = (tmp_path / "first").rename(tmp_path / "a prefix")
    call(prefix / "bin/spinodal", "run", prefix / "share/spinodal/jobs/compressed-sensing.toml", "--set",
         "trials={atoms=[32], pi=1, rho=0.1, alpha=0.6}", "-o", "out.h5", cwd=tmp_path)
    call(prefix / "bin/spinodal-plot", "out.h5", "--only", "phase-diagram", "--dpi", 30, cwd=tmp_path)
    assert (tmp_path / "out-phase-diagram.png").read_bytes().startswith(b"\x89PNG")
    assert "alpha_amp" in call(prefix / "bin/spinodal-export", "out.h5", "--group", "transitions", cwd=tmp_path)

    for name in ("CMakeLists.txt", "user.cpp"):
        example = re.search(rf"^(#|//) {name}\n(.*?)^```", (ROOT / "docs/install.md").read_text(), re.S | re.M)
        (tmp_path / name).write_text(example[2])
    call("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path,
         CXXFLAGS="-fsanitize=address,undefined" if SANITIZED else "")
    call("cmake", "--build", "build", cwd=tmp_path)
    assert call(tmp_path / "build/user", cwd=tmp_path) == "3.871070303 1\n"
    included = {line.split()[1] for header in (prefix / "include/spinodal").iterdir()
                for line in header.read_text().splitlines() if line.startswith("#include")}
    assert all(name.startswith('"spinodal/') or name[1:-1].isidentifier() for name in included)


@pytest.mark.skipif(sys.prefix != "/usr" or not shutil.which("dpkg-deb"),
                    reason="dpkg can name only the libraries that it has installed")
def test_the_debian_package_has_the_product_and_names_what_it_needs(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    package, = tmp_path.glob("spinodal_*.deb")
    needs = call("dpkg-deb", "--field", package, "Depends", cwd=tmp_path)
    assert all(name in needs for name in ("libopenmpi", "openmpi-bin", "libhdf5", "libopenblas", "python3-xarray"))
    call("dpkg-checkbuilddeps", "-I", "-d", needs, os.devnull, cwd=tmp_path)
    call("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    answer = call(sys.executable, "-c", "import spinodal; print(spinodal.solve(alpha=0.5, rho=0.2, delta=0)['pi_it'])",
                  cwd=tmp_path, PYTHONPATH=str(tmp_path / "root/usr/lib/python3/dist-packages"))
    assert float(answer) == pytest.approx(5 / 3)


def test_pip_installs_the_python_package_from_a_git_url_and_from_a_wheel(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "tools", source / "tools", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for words in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
        call("git", *words, cwd=source)
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv", cwd=tmp_path)
    pip = [tmp_path / "venv/bin/python", "-m", "pip", "--isolated", "--no-cache-dir"]
    offline = ["--no-index", "--no-build-isolation"]
    call(*pip, "wheel", *offline, "--no-deps", source, cwd=tmp_path)
    version = call(BUILD / "spinodal", "--version", cwd=tmp_path).split()[1]
    for origin, command in [(f"git+{source.as_uri()}", "spinodal-plot"),
                            (f"spinodal-{version}-py3-none-any.whl", "spinodal-export")]:
        call(*pip, "install", *offline, "--no-deps", origin, cwd=tmp_path)
        assert "--select" in call(tmp_path / "venv/bin" / command, "--help", cwd=tmp_path)
        call(*pip, "uninstall", "--yes", "spinodal", cwd=tmp_path)
