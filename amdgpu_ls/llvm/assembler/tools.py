"""The assembler and the disassembler of the user's LLVM."""

from collections.abc import Sequence

from amdgpu_ls.llvm.programs.discovery import NONE, NoSuchLlvmError, choose_llvm
from amdgpu_ls.llvm.programs.failures import lacks_target, trouble_of
from amdgpu_ls.llvm.programs.process import MEGABYTE, Cancellation, Ending, Limits, Outcome, run
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.section import Language

_LIMITS = Limits(seconds=60, output_bytes=128 * MEGABYTE, memory_bytes=1024 * MEGABYTE)


class UnavailableError(Exception):
    """The code cannot be had. The message gives the reason and the remedy."""


def llvm_with(tool: str, choice: str) -> Llvm:
    """`choice` is the `llvm` setting."""
    try:
        llvm = choose_llvm(choice, Language.ASM)
    except NoSuchLlvmError as error:
        raise UnavailableError(str(error)) from error
    if choice == NONE:
        raise UnavailableError(f"that takes {tool}, and the `llvm` option is `none`")
    if llvm is None or llvm.program(tool) is None:
        raise UnavailableError(f"no {tool} was found beside llc; install one, or choose an LLVM with --llvm")
    return llvm


def run_tool(
    llvm: Llvm, tool: str, flags: Sequence[str], text: str, cancellation: Cancellation | None = None
) -> Outcome:
    """It may have failed, but it did run to its end."""
    outcome = run([str(llvm.program(tool)), *flags], text, limits=_LIMITS, cancellation=cancellation)
    if outcome.ending is Ending.OUT_OF_MEMORY and tool == "llvm-mc":
        raise UnavailableError("it expands past the limit of llvm-mc's memory; look for a huge `.rept`")
    if trouble := trouble_of(llvm, outcome) or lacks_target(llvm, outcome):
        raise UnavailableError(trouble)
    return outcome
