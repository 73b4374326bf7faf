"""Compiles IR, and runs it against what comes out. Put many functions in one text: llc runs once."""

import pytest

from amdgpu_ls.workspace.commands.comparing import comparisons
from amdgpu_ls.workspace.files.reading import load
from amdgpu_ls.workspace.settings import Settings
from tests.support.llvms import llc_of
from tools.corpus import run

HSA, PAL = "-mtriple=amdgcn-amd-amdhsa", "-mtriple=amdgcn-amd-amdpal"
AFTER_ISEL, FINAL_MIR = "-stop-after=finalize-isel", "-stop-after=branch-relaxation"


def compared(before, after, suffixes=(".ll", ".s"), **settings):
    """Each function's `Comparison`, by its name."""
    chosen = Settings(llvm="none", **settings)
    documents = (
        load(name + suffix, text.encode(), chosen)
        for name, suffix, text in zip(("before", "after"), suffixes, (before, after), strict=True)
    )
    return {each.function: each for each in comparisons(*documents)}


def compiled(ir, *flags, llvm=22):
    status, output, errors = run([llc_of(llvm), *flags, "-o=-"], ir)
    assert status == 0, errors[-3000:]
    return output


def compiled_and_compared(ir, *flags, llvm=22):
    """Flags as for llc, in words or strings. With `-stop-after` the other side is MIR. The OS defaults to HSA."""
    flags = " ".join(flags).split()
    flags = flags if any(each.startswith("-mtriple") for each in flags) else [HSA, *flags]
    output = compiled(ir, *flags, llvm=llvm)
    target = " ".join(each for each in flags if each.startswith(("-mtriple", "-mcpu", "-mattr")))
    stop = "".join(each for each in flags if each.startswith("-stop-"))
    if stop:
        output = f"{output}\n# RUN: llc {target} {stop.replace('-stop-', '-start-')} %s\n"
    return compared(f"{ir}\n; RUN: llc {target} %s\n", output, (".ll", ".mir" if stop else ".amdgcn"))


def assert_same(ir, *flags, llvm=22):
    """Every function, so an `unknown` fails too."""
    found = compiled_and_compared(ir, *flags, llvm=llvm)
    assert found, "there is no function"
    if others := [each for each in found.values() if each.verdict != "same"]:
        pytest.fail("\n".join([" ".join(flags), *map(_described, others)]), pytrace=False)


def _described(found):
    lines = [
        f"{side} line {line + 1}" for side, line in (("IR", found.line), ("output", found.line_after)) if line
    ]
    details = found.counterexample.details if found.counterexample else []
    return "\n    ".join(
        [f"@{found.function} {found.verdict}: {found.reason} ({', '.join(lines)})", *details]
    )
