"""SCC is overwritten between the instruction that produces it and the one that reads it.

## Why it matters
There is one SCC, and most scalar instructions write it. LLVM does not read the text of inline assembly, so
without `~{scc}` among the constraints it may leave a compare's result in SCC across an `s_add` or an
`s_lshl`. The select or branch that follows then tests the wrong thing. The fix adds the clobber. Where
nothing in the function can be using SCC yet, the finding is only a hint.

A pass can do the same when it puts an update of exec or of the stack pointer after a compare, as LLVM 22 does
when it lowers a kill. That shows as a compare or a carry that nothing reads, or as a reader that gets SCC
from an instruction which sets it only in passing. It is reported on the reader. The audit also compares
the code before and after LLVM's passes, which shows any write that they put between the two, and a producer
that they delete.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_cs i32 @scale(i32 inreg %a, i32 inreg %n) {
  %small = icmp ult i32 %a, 8
  %bytes = call i32 asm "s_lshl_b32 $0, $1, 2", "=s,s"(i32 %n)
  %size = select i1 %small, i32 %bytes, i32 7
  ret i32 %size
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_cs i32 @scale(i32 inreg %a, i32 inreg %n) {
  %small = icmp ult i32 %a, 8
  %bytes = call i32 asm "s_lshl_b32 $0, $1, 2", "=s,s,~{scc}"(i32 %n)
  %size = select i1 %small, i32 %bytes, i32 7
  ret i32 %size
}
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.analysis.changes.scc_changes import new_clobbers
from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.scc_flow import clobbers, may_use_scc, undeclared_scc_write
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import INLINE_ASM
from amdgpu_ls.machine.inline_asm import AsmStatement
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import IrContext, MachineContext, is_mir
from amdgpu_ls.model.ir.inline_asm import assembly_of
from amdgpu_ls.passes.fixes.scc_clobbers import declare_in_ir, declare_in_mir
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule

_MOST_RELATED = 3


def _undeclared(write: AsmStatement) -> str:
    return f"`{write.mnemonic}` writes SCC, which this inline assembly does not declare; add `~{{scc}}`"


def _declaring(rewrite: Rewrite | None) -> Fix | None:
    return Fix("Declare that it clobbers SCC", rewrite) if rewrite else None


def check_ir(context: IrContext) -> Iterator[Finding]:
    code = context.function.instructions
    calls = [(call, assembly_of(call, context.target)) for call in code if call.asm]
    hidden = [(call, write) for call, assembly in calls if (write := undeclared_scc_write(assembly))]
    conditions = list(filter(may_use_scc, code)) if hidden else []
    for call, write in hidden:
        nearest = sorted(conditions, key=lambda each: abs(each.line - call.line))[:_MOST_RELATED]
        yield Finding(
            call,
            _undeclared(write),
            related=[(each, "LLVM may keep this one's condition or carry in SCC") for each in nearest],
            fix=_declaring(declare_in_ir(call)),
            severity=None if conditions else Severity.HINT,
        )


def check_machine(context: MachineContext) -> Iterator[Finding]:
    function = context.function
    for asm in instructions_of(function, INLINE_ASM):
        if (write := undeclared_scc_write(asm.decoded.assembly)) and not asm.writes_scc:
            yield _in_assembly(context, asm, write)
    if function.has_parse_error:  # the lost line may read or write SCC
        return
    for producer, writer, reader, _ in clobbers(context):
        yield Finding(
            reader,
            _overwritten(producer, writer),
            related=[(producer, "SCC is produced here"), (writer, "and overwritten here")],
        )


def check_change(change: Change) -> Iterator[Finding]:
    for producer, writer, reader, is_deleted in new_clobbers(change):
        moved = change.matching.sure_earlier(writer)
        if is_deleted:
            message = (
                f"this reads SCC from `{writer.name}`, as `{producer.name}`, which produced it, was deleted"
            )
            notes = "SCC was produced here", "and now comes from here"
        else:
            message, notes = _overwritten(producer, writer), ("SCC is produced here", "and overwritten here")
        yield Finding(
            reader, message, related=[(producer, notes[0]), *([(moved, notes[1])] if moved else [])]
        )


def _overwritten(producer: MachineInstr, writer: MachineInstr) -> str:
    return f"this reads SCC from `{writer.name}`, which overwrote the result of `{producer.name}`"


def _in_assembly(context: MachineContext, asm: MachineInstr, write: AsmStatement) -> Finding:
    graph = value_graph(context.function)
    readers = list(graph.users_after(asm, SCC))
    producers = [each for each in graph.defs_at(asm.block, asm.index, SCC) if each and readers]
    return Finding(
        asm,
        _undeclared(write),
        related=[
            *((producer, "SCC is produced here") for producer in producers),
            *((reader, "and read here, after the assembly") for reader in readers),
        ],
        fix=_declaring(declare_in_mir(context, asm) if is_mir(context) else None),
        severity=None if readers else Severity.HINT,
    )


RULE = Rule(
    "scc-clobbered",
    Severity.WARNING,
    __doc__,
    check_ir=check_ir,
    check_machine=check_machine,
    check_change=check_change,
)
