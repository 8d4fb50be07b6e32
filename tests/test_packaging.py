"""Each way to install webmux gives a server that works outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.server import REPOSITORY

pytestmark = pytest.mark.timeout(900)


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(folder):
    run(sys.executable, "-m", "tools.package", folder, cwd=REPOSITORY)
    return folder


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return build(tmp_path_factory.mktemp("dist"))


def run_a_terminal_offline(root, *command):
    run("tools/offline", sys.executable, "-m", "tests.support.first_terminal", root, *command, cwd=REPOSITORY)


def install(folder, source):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", source)
    return folder / "bin/webmux"


def other_python(version):
    candidates = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    candidates += [
        path for folder in ("/usr/bin", "/usr/local/bin") for path in Path(folder).glob(f"python{version}")
    ]
    return candidates[0] if candidates else pytest.skip(f"Python {version} is not installed")


def test_the_wheel(dist, tmp_path):
    run_a_terminal_offline(tmp_path, install(tmp_path / "venv", next(dist.glob("*.whl"))))


def test_a_git_url(tmp_path):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this is no Git checkout")
    run_a_terminal_offline(tmp_path, install(tmp_path / "venv", f"git+file://{REPOSITORY}"))


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_the_single_file_with_nothing_installed(dist, tmp_path, version):
    python = sys.executable if sys.version.startswith(f"{version}.") else other_python(version)
    run_a_terminal_offline(tmp_path, python, "-I", "-S", dist / "webmux.pyz")


@pytest.mark.parametrize("version", ["3.6", "3.10"])
def test_the_single_file_names_the_python_that_it_needs(dist, version):
    result = subprocess.run([other_python(version), dist / "webmux.pyz"], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == f"webmux needs Python 3.11 or newer, and this is {version}.\n"


def test_the_single_file_is_small_reproducible_and_carries_its_licences(dist, tmp_path):
    single_file = dist / "webmux.pyz"
    assert single_file.stat().st_size <= 1_500_000
    assert os.access(single_file, os.X_OK)
    assert (build(tmp_path) / "webmux.pyz").read_bytes() == single_file.read_bytes()
    with zipfile.ZipFile(single_file) as archive:
        licences = {
            name.split("/")[1].split("-")[0] for name in archive.namelist() if name.startswith("LICENSES/")
        }
        assert licences == {"h11", "wsproto", "ptyprocess"}
        assert b"@xterm/xterm" in archive.read("webmux_wire/static/vendor/LICENSES.txt")
        assert archive.read("webmux_wire/static/build.txt")
        assert not [name for name in archive.namelist() if "node_modules" in name]
