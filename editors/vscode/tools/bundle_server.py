"""Copies the server and its dependencies into a folder, in a form that any Python from 3.11 on can run."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

EXTENSION = Path(__file__).resolve().parents[1]
PROJECT = EXTENSION.parents[1]
NATIVE = ("llvmlite", "numpy")
COMMAND_LINE_ONLY = ("click", "rich")


def bundle(folder: Path) -> None:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = {re.split(r"[^\w-]", each)[0]: each for each in project["dependencies"]}
    libs = folder / "libs"
    install([v for name, v in requirements.items() if name not in (*NATIVE, *COMMAND_LINE_ONLY)], libs)
    shutil.copytree(
        PROJECT / "amdgpu_ls",
        libs / "amdgpu_ls",
        ignore=shutil.ignore_patterns("__pycache__", "cli", "__main__.py"),
    )
    shutil.copy(EXTENSION / "server" / "run.py", folder)
    # Without its markers, so that pip says why it cannot be had, and does not succeed at doing nothing.
    for name in NATIVE:
        (folder / f"{name}.txt").write_text(requirements[name].partition(";")[0] + "\n", encoding="utf-8")


def install(requirements: list[str], libs: Path) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--no-warn-conflicts"]
    oldest = ["--python-version=3.11", "--only-binary=:all:"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, *oldest, f"--target={libs}", *requirements],
        check=True,
    )
    # PyYAML's wheels hold an optional accelerator for one platform and one Python.
    for native in [*libs.rglob("*.so"), *libs.rglob("*.pyd")]:
        native.unlink()
    for unused in ("bin", "_yaml"):
        shutil.rmtree(libs / unused, ignore_errors=True)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]))
