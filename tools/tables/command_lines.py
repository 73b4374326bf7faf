"""Regenerates the tables of passes and of tuning flags: `python -m tools.tables.command_lines`."""

import argparse
import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from ctypes import c_void_p
from pathlib import Path
from typing import Any

from tools.tables.output import add_check_option, update
from tools.tables.programs import run

_WHEEL_VERSION = 24
_GROUPS = "Core CodeGen GlobalISel Analysis ScalarOpts TransformUtils Vectorization InstCombine IPO Target"
_PRINTED_PASS = re.compile(r"^  ([\w.-]+)", re.MULTILINE)
_TARGETS_WORD = re.compile(r"^(?:amdgpu|si|gcn|r600)-[-a-z\d]+(?=<|$)", re.MULTILINE)
_OPTION = re.compile(r"^  --?([\w-]+)(?:\[?=<([^>\n]*)>\]?)? +- .*((?:\n    =.*)*)", re.MULTILINE)
_CHOICE = re.compile(r"^    =([\w-]+)", re.MULTILINE)
_NUMBERS = ("int", "uint", "long", "ulong", "number", "N")

# A flag is taken if its value cannot be a path, it has a word of the first kind and none of the second.
# Read what a new LLVM adds to the table before you commit it.
_TUNES = re.compile(
    r"^(?:amdgpu|amdgcn|r600)-|\b(?:disable|enable|no|use|force|allow|skip|stress|aggressive|threshold|limit"
    r"|max|min|cutoff|count|size|depth|cost|factor|ratio|bonus|budget|weight|align|combiner|misched|sched"
    r"|greedy|regalloc|join|split|sink|licm|tail|unroll|structurizecfg|verify)\b"
)
_DOES_MORE = re.compile(
    r"view|\bdot\b|dump|print|debug|trace|file|path|\bdir\b|output|stats|\btime|prof|pgo|gcov|cover|plugin"
    r"|remark|help|version\b|export|import|writ|dwarf|crash|symboliz|\bml\b|interactive|train|thread|lto"
    r"|summary|\bshow|report|asm|integrated|ctx|instrum|\bsample|\bcs\b|snapshot|bfi|\bcfg\b|graph"
    r"|module-splitting|tfutils"
    # Other targets and tools.
    r"|aarch64|\barm|avr|bpf|hex|lanai|loongarch|m68k|mips|msp430|nvptx|nvvm|ppc|riscv|sparc|spirv|\bspv"
    r"|systemz|\bve\b|wasm|emscripten|x86|xcore|xtensa|\bsve|\bsme|\bmve|\bhvx|polly|openmp|san\b|sanitiz"
)


def _in_own_process(library: Path) -> set[str]:
    """Two LLVMs cannot share a process."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_legacy_passes, library).result()


def _symbol(loaded: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, loaded))


def _legacy_passes(library: Path) -> set[str]:
    """No tool lists what `-run-pass` takes, so this asks `PassRegistry` with a listener of its own."""
    loaded = ctypes.CDLL(str(library))
    registry = _symbol(loaded, "_ZN4llvm12PassRegistry15getPassRegistryEv", c_void_p)()
    loaded.LLVMInitializeAMDGPUTargetInfo()
    loaded.LLVMInitializeAMDGPUTarget()
    exported = run("nm", "-D", "--defined-only", "--without-symbol-versions", library)
    for name in re.findall(r"_ZN4llvm\d+initialize(\w+)ERNS_12PassRegistryE$", exported, re.MULTILINE):
        if name in _GROUPS.split() or name.endswith("Pass"):
            mangled = f"_ZN4llvm{len('initialize' + name)}initialize{name}ERNS_12PassRegistryE"
            _symbol(loaded, mangled, None, c_void_p)(registry)
    names: set[str] = set()

    def note(_listener: int, info: int) -> None:
        _, _, argument, size = (ctypes.c_uint64 * 4).from_address(info)
        names.add(ctypes.string_at(argument, size).decode())

    callback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(note)
    methods = (c_void_p * 4)(None, None, None, ctypes.cast(callback, c_void_p))
    listener = c_void_p(ctypes.addressof(methods))
    enumerate_with = "_ZN4llvm12PassRegistry13enumerateWithEPNS_24PassRegistrationListenerE"
    _symbol(loaded, enumerate_with, None, c_void_p, c_void_p)(registry, ctypes.byref(listener))
    return names - {""}


def _print_passes(library: str) -> None:
    """What `opt --print-passes` does, for an LLVM that comes with no opt."""
    loaded = ctypes.CDLL(library)
    stream = _symbol(loaded, "_ZN4llvm4outsEv", c_void_p)()
    printer = "_ZN4llvm11PassBuilder14printPassNamesERNS_11raw_ostreamE"
    _symbol(loaded, printer, None, c_void_p, c_void_p)(None, stream)


def _targets_words(library: Path) -> set[str]:
    """`--print-passes` leaves out a target's own, but their names are among the library's strings."""
    return set(_TARGETS_WORD.findall(run("strings", "-d", library)))


def _is_pass(opt: Path, name: str) -> bool:
    command = [str(opt), "-mtriple=amdgcn", f"-passes={name}", "-disable-output", os.devnull]
    return "unknown " not in subprocess.run(command, capture_output=True, text=True).stderr


def _tuning_flags(llc: Path) -> Iterator[tuple[str, list[str]]]:
    """Each with `switch`, `number` or the words that it takes."""
    for name, value, choices in _OPTION.findall(run(llc, "--help-hidden")):
        if _TUNES.search(name) and not _DOES_MORE.search(name):
            if words := _CHOICE.findall(choices):
                yield name, [f"={word}" for word in words]
            elif value in ("", *_NUMBERS):
                yield name, ["number" if value in _NUMBERS else "switch"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+", metavar="LLVM_CONFIG", help="one for each of LLVM 16 to 22")
    parser.add_argument("--wheel", type=Path, required=True, help="has bin/llc and wheel/triton, of LLVM 24")
    add_check_option(parser)
    options = parser.parse_args()
    passes: dict[int, set[str]] = {}
    llcs, older_words = [options.wheel / "bin/llc"], set[str]()
    for config in options.configs:
        tools, library = Path(run(config, "--bindir")), Path(run(config, "--libdir"), "libLLVM.so")
        names = _in_own_process(library) | set(_PRINTED_PASS.findall(run(tools / "opt", "--print-passes")))
        words = _targets_words(library)
        names |= {word for word in words - names if _is_pass(tools / "opt", word)}
        passes[int(run(config, "--version").partition(".")[0])] = names
        older_words |= words
        llcs.append(tools / "llc")
    library = options.wheel / "wheel/triton/_C/libtriton.so"
    printing = f"from {__spec__.name} import _print_passes; _print_passes({str(library)!r})"
    passes[_WHEEL_VERSION] = _in_own_process(library)
    passes[_WHEEL_VERSION] |= set(_PRINTED_PASS.findall(run(sys.executable, "-c", printing)))
    flags: dict[str, set[str]] = {}
    for name, values in (each for llc in llcs for each in _tuning_flags(llc)):
        flags.setdefault(name, set()).update(values)
    # With no opt to ask, a word that is new in the wheel and is no flag may be a pass.
    possible = _targets_words(library) - older_words - flags.keys()
    known = set[str]().union(*passes.values())
    tables = {
        "passes": {name: name in known for name in known | possible},
        "tuning-flags": {name: sorted(values) for name, values in flags.items()},
    }
    return update(tables, only_check=options.check)


if __name__ == "__main__":
    sys.exit(main())
