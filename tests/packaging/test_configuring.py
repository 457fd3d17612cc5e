"""What CMake refuses, and where the scripts get their libraries."""
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def refusal(tmp_path, option):
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={sys.prefix}", option],
                          capture_output=True, text=True)
    assert done.returncode != 0
    return " ".join(done.stderr.split())


def test_a_mock_of_hdf5_1_12_0_is_refused(tmp_path):
    (tmp_path / "FindHDF5.cmake").write_text("set(HDF5_FOUND TRUE)\nset(HDF5_VERSION 1.12.0)\n")
    assert "HDF5 1.12.0 lacks H5Pset_file_locking" in refusal(tmp_path, f"-DCMAKE_MODULE_PATH={tmp_path}")


def test_a_blas_that_is_asked_for_and_absent_is_not_replaced_by_another(tmp_path):
    assert "found none for BLA_VENDOR=IBMESSL" in refusal(tmp_path, "-DBLA_VENDOR=IBMESSL")


@pytest.fixture
def without_apt(tmp_path):
    """Sources tools/toolchain in a scratch folder, with no apt and a mock of micromamba on the PATH."""
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("bash", "realpath", "sed", "nproc"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "micromamba").write_text('#!/bin/sh\necho "$*" >asked\n')
    (programs / "micromamba").chmod(0o755)

    def source(**variables):
        return subprocess.run(["bash", "-euc", 'source "$0"; echo "$python"', ROOT / "tools/toolchain"], cwd=tmp_path,
                              env={"PATH": os.fspath(programs), **variables}, capture_output=True, text=True)
    return source


def test_without_apt_the_scripts_make_a_conda_environment_unless_told_not_to(tmp_path, without_apt):
    assert without_apt(SPINODAL_CONDA="").stdout == "/usr/bin/python3\n"
    assert not (tmp_path / "asked").exists()
    assert without_apt().stdout == f"{tmp_path}/.conda/bin/python3\n"
    assert f"--prefix {tmp_path}/.conda --file environment.yml" in (tmp_path / "asked").read_text()


def test_a_folder_that_holds_something_else_is_not_made_the_environment(tmp_path, without_apt):
    done = without_apt(SPINODAL_CONDA="programs")
    assert done.returncode == 1 and "remove it" in done.stderr
    assert not (tmp_path / "asked").exists()
