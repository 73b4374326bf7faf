"""Builds and runs the programs that print LLVM's tables."""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, check=True, input=text, stdout=subprocess.PIPE, text=True).stdout.strip()


def build(
    source: str,
    folder: Path,
    llvm_config: str,
    *extra: str | Path,
    components: Sequence[str] = ("amdgpucodegen",),
) -> Path:
    """Compiles a file under this folder against LLVM's static libraries."""
    compiling = shlex.split(run(llvm_config, "--cxxflags"))
    linking = run(llvm_config, "--link-static", "--ldflags", "--libs", *components, "--system-libs")
    program = folder / Path(source).stem
    run("g++", "-w", *compiling, Path(__file__).parent / source, *extra, "-o", program, *shlex.split(linking))
    return program
