"""Builds and runs the programs that print LLVM's tables."""

import shlex
import subprocess
from pathlib import Path


def run(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, check=True, input=text, stdout=subprocess.PIPE, text=True).stdout.strip()


def build(source: str, folder: Path, llvm_config: str, *extra: str | Path) -> Path:
    """Compiles a file of this folder against the AMDGPU backend."""
    compiling = shlex.split(run(llvm_config, "--cxxflags"))
    linking = run(llvm_config, "--link-static", "--ldflags", "--libs", "amdgpucodegen", "--system-libs")
    program = folder / Path(source).stem
    run(
        "g++",
        "-w",
        *compiling,
        Path(__file__).with_name(source),
        *extra,
        "-o",
        program,
        *shlex.split(linking),
    )
    return program
