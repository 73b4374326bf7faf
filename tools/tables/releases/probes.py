"""What only llc can say: its processors and features, and the keys and flags that it reads in MIR."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from amdgpu_ls.isa.registers import register_mask_names
from amdgpu_ls.llvm.programs.discovery import names_in_help
from amdgpu_ls.syntax.mir.keys import keys_in
from amdgpu_ls.syntax.mir.statement import INSTRUCTION_FLAGS

_TARGET = ("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a")
_SAMPLE = """
declare void @g()
define void @f(i32 %n) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %slot
  call void @g()
  ret void
}
define amdgpu_kernel void @k() {
  call void @g()
  ret void
}
"""
# llc prints these only where they apply.
_RARE_KEYS = (
    "jumpTable",
    "prefetch-targets",
    "registers.assigned-phys",
    "registers.split-from",
    "machineFunctionInfo.scavengeFI",
    "machineFunctionInfo.spillPhysVGPRs",
    "machineFunctionInfo.argumentInfo.firstKernArgPreloadReg",
    "machineFunctionInfo.argumentInfo.implicitBufferPtr",
    "machineFunctionInfo.argumentInfo.privateSegmentSize",
)
_DEEPEST = 3  # below that are only the `reg` and `mask` of an argument
_MAPS = (
    "",
    "frameInfo",
    "machineFunctionInfo",
    "machineFunctionInfo.mode",
    "machineFunctionInfo.argumentInfo",
)


def _llc(llc: Path, text: str, *flags: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([llc, *_TARGET, *flags], input=text, capture_output=True, text=True, check=False)


def listed_by(llc: Path) -> set[str]:
    processors, features = names_in_help(_llc(llc, "", "-mcpu=help").stderr)
    return {f"processor {name}" for name in processors} | {f"feature {name}" for name in features}


def mir_words(llcs: dict[int, Path]) -> dict[int, set[str]]:
    """Each llc is offered whatever any of them prints."""
    stops = ("-stop-after=finalize-isel", "-stop-after=branch-relaxation")
    printed = {
        version: {key for stop in stops for key in _keys(_llc(llc, _SAMPLE, stop).stdout)}
        for version, llc in llcs.items()
    }
    keys = set(_RARE_KEYS).union(*printed.values())
    return {
        version: {
            *(f"key {key}" for key in keys if key in printed[version] or _reads_key(llc, key)),
            *(f"flag {flag}" for flag in INSTRUCTION_FLAGS if _reads(llc, f"{flag} S_BARRIER")),
            *(f"mask {mask}" for mask in register_mask_names() if _reads(llc, f"S_NOP 0, {mask}")),
        }
        for version, llc in llcs.items()
    }


def _keys(mir: str) -> Iterator[str]:
    fields = re.sub(r"(?ms)^(?:--- \||body:).*?^\.\.\.", "", mir)
    return (key.path for key in keys_in(fields.split("\n")) if key.path.count(".") < _DEEPEST)


def _reads_key(llc: Path, key: str) -> bool:
    """The value may be wrong. llc names a key that it does not know once it has read all that it does."""
    parent, _, name = key.rpartition(".")
    text = f"{{ {name}: 0 }}" if parent in _MAPS else f"[ {{ id: 0, class: vgpr_32, {name}: 0 }} ]"
    if parent in ("stack", "fixedStack"):
        text = text.replace("class: vgpr_32", "size: 4")
    for outer in reversed(parent.split(".") if parent else ()):
        text = f"{{ {outer}: {text} }}"
    return (
        f"unknown key '{name}'"
        not in _llc(llc, f"--- {{ name: f, {text[1:]}", "-x=mir", "-run-pass=none").stderr
    )


def _reads(llc: Path, instruction: str) -> bool:
    text = f"---\nname: f\nbody: |\n  bb.0:\n    {instruction}\n...\n"
    return _llc(llc, text, "-x=mir", "-run-pass=none").returncode == 0
