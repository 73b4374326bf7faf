"""Quick fixes for errors that LLVM's verifier finds. They are worked out only when the editor asks."""

import re

from amdgpu_ls.model.context import AnyContext, is_mir
from amdgpu_ls.passes.fixes.live_ins import add_live_in
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Fix, Safety

_UNDEFINED = re.compile(r"Using an undefined physical register \(operand ([0-9]{1,4})")


def with_fix(diagnostic: Diagnostic, context: AnyContext) -> Diagnostic:
    """It is `placed` in the file, and the context is that of its section."""
    undefined, position = (
        _UNDEFINED.search(diagnostic.message),
        diagnostic.section.to_code(diagnostic.span.start),
    )
    if not undefined or not position or not is_mir(context):
        return diagnostic
    reader, index = context.function.instruction_at(position.line), int(undefined[1])
    if not reader or index >= len(reader.operands) or not (operand := reader.operands[index]).physical:
        return diagnostic
    if (rewrite := add_live_in(context.function, reader, operand)) is None:
        return diagnostic
    # The author may as well have left out the instruction that writes it.
    return diagnostic._replace(fix=Fix(f"Add `{operand.name}` to `liveins`", rewrite, Safety.GUESS))
