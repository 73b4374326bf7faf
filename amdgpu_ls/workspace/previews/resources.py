"""A function's registers, spills, scratch and occupancy, in one line. Any thread may ask."""

from amdgpu_ls.llvm.codegen.resources import REMARKS_FLAG, resource_summary
from amdgpu_ls.llvm.codegen.transforms import Output, for_codegen, resume_flags
from amdgpu_ls.llvm.invoke import codegen_flags, run_llvm
from amdgpu_ls.llvm.programs.failures import failure_of
from amdgpu_ls.workspace.previews.compilation import Compilation

_LONGEST_REASON = 120


def resources_of(compilation: Compilation) -> str:
    """Or why there are none. Raises `WrongUseError` and `Cancelled`."""
    return compilation.kept("resources", lambda: _compiled(compilation))


def _compiled(compilation: Compilation) -> str:
    llvm, configuration = compilation.llvm, for_codegen(compilation.configuration)
    flags = [*codegen_flags(configuration), *resume_flags(configuration, compilation.stage), REMARKS_FLAG]
    outcome = run_llvm(
        llvm, "llc", compilation.excerpt, configuration, flags, cancellation=compilation.cancellation
    )
    if not outcome.ok:
        reason = failure_of(llvm, outcome).message.partition("\n")[0]
        return f"Does not compile: {reason[:_LONGEST_REASON]}"
    summary = resource_summary(
        Output(outcome.stdout, None, printed=outcome.stderr), compilation.function or ""
    )
    return f"{summary} ({configuration.label})" if summary else "llc gives no figures for this function"
