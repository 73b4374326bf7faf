"""Asks a build whether it has a processor, a feature or a pass that no table lists. No pass is run."""

from functools import lru_cache

from amdgpu_ls.llvm.programs.discovery import features_of, processors_of
from amdgpu_ls.llvm.programs.process import Limits
from amdgpu_ls.llvm.programs.toolchain import Llvm, Tool
from amdgpu_ls.model.run_names import RunName

_LIMITS = Limits(seconds=10, output_bytes=1 << 20)
_TARGET = "-mtriple=amdgcn"


@lru_cache(maxsize=256)
def has_name(llvm: Llvm, named: RunName) -> bool:
    kind, name = named
    if llvm.is_embedded:  # it is a release
        return False
    if kind == "pass":
        return _has_legacy_pass(llvm, name) or any(_parses(llvm, tool, name) for tool in ("opt", "llc"))
    return name in processors_of(llvm) if kind == "processor" else name.lower() in features_of(llvm)


def _has_legacy_pass(llvm: Llvm, name: str) -> bool:
    """llc refuses to stop at a pass that is not in its pipeline too, but only after it has found it."""
    outcome = llvm.run("llc", [_TARGET, f"-stop-before={name}", "-filetype=null"], limits=_LIMITS)
    return outcome.ok or "Cannot stop compilation" in outcome.stderr


def _parses(llvm: Llvm, tool: Tool, name: str) -> bool:
    flags = [_TARGET, f"-passes={name}", "-print-pipeline-passes"]
    flags.append("-disable-output" if tool == "opt" else "-filetype=null")
    return llvm.has(tool) and llvm.run(tool, flags, limits=_LIMITS).ok
