"""Exec is used before it is initialised, initialised twice, or initialised outside the entry block.

## Why it matters
A shader may choose its own lanes with `llvm.amdgcn.init.exec`, `init.exec.from.input` or `init.whole.wave`.
LLVM moves these, and their `SI_INIT_*` pseudos, to the top of their block, so a ballot or a store written
above one runs under the new mask after all. A second one, or one outside the entry block, is undefined.

Once lowered, nothing moves it. A copy of exec taken above it is a live mask with the wrong lanes, an
`S_WQM` above it is undone, and vector code above it skips the lanes that it turns on.

Plain arithmetic above the intrinsic is no fault. Lowered code may set exec at will, so there a write counts
as the initialisation only on evidence: it is the sequence for `init.exec.from.input`, an earlier copy of exec
serves as the live mask, or it undoes an `S_WQM` that nothing has used.

The fix puts the initialisation first, or deletes a repeat of it.

## Wrong
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_gs i64 @lanes() {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  call void @llvm.amdgcn.init.exec(i64 15)
  ret i64 %lanes
}
```

## Right
```llvm
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_gs i64 @lanes() {
  call void @llvm.amdgcn.init.exec(i64 15)
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret i64 %lanes
}
```
"""

from collections.abc import Callable, Iterator
from functools import partial

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.masks.exec_setup import Initialisation, ir_initialisations, mir_initialisations
from amdgpu_ls.blocks import Function, Inst
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import IrContext, MachineContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.passes.fixes.exec_first import put_first_in_ir, put_first_in_mir
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import InAudit, Rule

_HOISTED = "LLVM moves the initialisation of exec above this, so this sees the new lanes; put that first"
_STALE = "this uses exec before it is initialised, so it gets the wrong lanes; put the initialisation first"


def _check(
    function: Function[Inst],
    found: list[Initialisation[Inst]],
    put_first: Callable[[Initialisation[Inst]], Rewrite | None],
    repeats: Callable[[Inst, Inst], bool],
) -> Iterator[Finding]:
    first = found[0] if found and found[0].at.block.index == 0 else None
    for each in found:
        if first is None:
            is_sole = len(found) == 1 and _always_runs(function, each.at)
            message = "exec is initialised outside the entry block, where the effect is undefined"
            yield Finding(
                each.at,
                message,
                related=[(function.blocks[0].span, "it belongs at the top of this block")],
                fix=_moving(put_first(each) if is_sole else None),
            )
        elif each is first:
            fix = _moving(put_first(each)) if each.early_readers else None
            for reader in each.early_readers:
                related = [(each.at, "exec is initialised here")]
                yield Finding(reader, _HOISTED if each.is_hoisted else _STALE, related=related, fix=fix)
        else:
            yield Finding(
                each.at,
                "exec is initialised a second time, which is undefined; keep one initialisation",
                related=[(first.at, "the first is here")],
                fix=_deleting(each.at) if repeats(first.at, each.at) else None,
            )


def _always_runs(function: Function[Inst], instruction: Inst) -> bool:
    return control_flow(function).post_dominators.dominates(instruction.block, function.blocks[0])


def _moving(rewrite: Rewrite | None) -> Fix | None:
    return Fix("Put the initialisation of exec first", rewrite) if rewrite else None


def _deleting(instruction: Inst) -> Fix:
    rewrite = Rewrite()
    rewrite.delete(instruction)
    return Fix("Delete the repeated initialisation", rewrite)


def check_ir(context: IrContext) -> Iterator[Finding]:
    def repeats(first: IrInstruction, second: IrInstruction) -> bool:
        one, other = ([call.callee_name, *(each.text for each in call.arguments)] for call in (first, second))
        return one == other and not second.name

    return _check(context.function, ir_initialisations(context), partial(put_first_in_ir, context), repeats)


def check_machine(context: MachineContext) -> Iterator[Finding]:
    if context.function.opaque_blocks:
        return iter(())
    return _check(
        context.function, mir_initialisations(context), partial(put_first_in_mir, context), _repeats_in_mir
    )


def _repeats_in_mir(first: MachineInstr, second: MachineInstr) -> bool:
    one, other = ([each.name, *(operand.spelling for operand in each.explicit)] for each in (first, second))
    if one != other or any(operand.registers and not operand.is_exec for operand in second.explicit):
        return False
    between = first.block.instructions[first.index + 1 : second.index]
    is_lowered = first.name.startswith("S_")
    return not is_lowered or (first.block is second.block and not any(each.writes_exec for each in between))


RULE = Rule(
    "init-exec-order",
    Severity.ERROR,
    __doc__,
    check_ir=check_ir,
    check_machine=check_machine,
    in_audit=InAudit(shows_as=("helper-lane-store", "llvm")),
)
