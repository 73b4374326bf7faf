"""Makes inline assembly declare that it writes SCC."""

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.spare_registers import is_scc_live, spare_sgpr
from amdgpu_ls.readers.mir.source_map import syntax_of
from amdgpu_ls.text.span import Span


def declare_in_ir(call: IrInstruction) -> Rewrite:
    assert call.callee
    assert call.asm
    line, end = call.callee.span.end
    rewrite = Rewrite()
    rewrite.replace(Span.on_line(line, end - 1, end - 1), ",~{scc}" if call.asm.constraints else "~{scc}")
    return rewrite


def declare_in_mir(context: MirContext, asm: MachineInstr) -> Rewrite | None:
    """The code is scheduled already, so a live SCC is also saved around it. None if that cannot be done."""
    assembly = asm.decoded.assembly
    if assembly is None or asm.bundle or len(asm.operands) < 2:
        return None
    rewrite = Rewrite()
    if is_scc_live(context, asm.block, asm.index + 1):
        avoided = {key for operand in asm.operands for key, _ in operand.registers}
        avoided |= {key for each in assembly.statements for key, _ in each.named}
        spare = spare_sgpr(context, asm.block, asm.index, 32, f"scc{asm.line}", avoided)
        if spare is None or asm.name == "INLINEASM_BR":
            return None
        rewrite.insert_before(asm, spare.saving_scc)
        rewrite.insert_after(asm, spare.restoring_scc)
    is_symbolic = asm.operands[1].kind is OperandKind.INLINE_ASM_FLAGS
    clobber = f"{'clobber' if is_symbolic else '12 /* clobber */'}, implicit-def dead early-clobber $scc"
    # Operand groups come first. Metadata and further implicit operands follow them.
    grouped = 2 + sum(1 + len(group.machine) for group in assembly.operands)
    if grouped < len(syntax_of(asm).columns):
        column = syntax_of(asm).columns[grouped]
        rewrite.replace(Span.on_line(asm.line, column, column), f"{clobber}, ")
    else:
        code = context.function.lines[asm.line]
        column = len(code) if code[asm.span.end_column :].strip().startswith("/*") else asm.span.end_column
        rewrite.replace(Span.on_line(asm.line, column, column), f", {clobber}")
    return rewrite
