"""Builds the sdist, the wheel from it, and webmux.pyz from the wheel and the three dependencies."""

import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

from webmux_agents import __version__

ROOT = Path(__file__).resolve().parent.parent

# Any Python must be able to parse this much, to say which version is needed.
MAIN = b"""\
import sys

if sys.version_info < (3, 11):
    sys.exit("webmux needs Python 3.11 or newer, and this is %d.%d." % sys.version_info[:2])

from webmux import main

sys.exit(main())
"""


def wheel_files(wheel: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".dist-info/" not in name}


def dependency_files(requirement: str) -> dict[str, bytes]:
    name, version = requirement.split("==")
    if metadata.version(name) != version:
        raise SystemExit(f"webmux.pyz needs {requirement}, and {metadata.version(name)} is installed")
    files = {}
    for path in metadata.files(name) or []:
        if path.suffix == ".py" and "tests" not in path.parts:
            files[str(path)] = path.read_binary()
        elif path.name.startswith("LICENSE"):
            files[f"LICENSES/{name}-{version}.txt"] = path.read_binary()
    return files


def write_zipapp(path: Path, files: dict[str, bytes]) -> None:
    """Fixed order, dates and modes make the same sources give the same bytes."""
    with path.open("wb") as file:
        file.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in sorted(files.items()):
                entry = zipfile.ZipInfo(name, (1980, 1, 1, 0, 0, 0))
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 9)
    path.chmod(0o755)


def main(output: Path) -> None:
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", str(output), str(ROOT)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    files = {"__main__.py": MAIN, **wheel_files(output / f"webmux-{__version__}-py3-none-any.whl")}
    for requirement in tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]["bundle"]:
        files |= dependency_files(requirement)
    write_zipapp(output / "webmux.pyz", files)
    for path in sorted(output.glob("webmux*")):
        print(f"{path}  {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
