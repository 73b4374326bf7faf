"""An instruction depends on a memory operation that may still be in flight.

## Why it matters
The hardware does not stall for a load. It counts the operations in flight, and the program must wait until
the count is low enough. Without that wait a register holds its old value some of the time, and LLVM's
verifier sees nothing wrong. The rule follows each counter along all paths, and reports:

| Instruction | Must wait for |
|---|---|
| reads or overwrites a register | its load, atomic or message; an overwrite also for the export or GDS operation (on gfx6, the store) that has yet to read it |
| overwrites a source of a memory access, on gfx1250 | the translation of its address (`xcnt`) |
| writes exec | exports and GDS operations |
| accesses LDS | loads into LDS, unless alias information may tell them apart |
| stores through an IR pointer | scalar loads through the same pointer |
| the first of a callable function; a return | everything but gfx10's and later stores |
| `S_BARRIER` up to gfx908 | everything |
| a barrier or an atomic after a release fence; a releasing atomic | the LDS and global accesses that the scope and address spaces cover |
| an atomic, or a store with no memory operand, after a cache write-back | the write-back |
| a cache invalidate | atomics that acquire, by themselves or through a fence; for `BUFFER_WBINVL1*` and `BUFFER_GL*_INV`, all of vmcnt |
| the `GS_DONE` message | all of vmcnt |
| the `DEALLOC_VGPRS` message | stores that are known to go to scratch memory |
| `DS_GWS_*`, `DS_ORDERED_COUNT`, and whatever follows one | GDS operations |

As in llc, only a wait for zero counts while operations that can overtake each other share a counter. Waits
and loads inside inline assembly count. Late MIR shows no fences, so those are read from the embedded IR
function, which llc's output has.

One missing wait is one finding, on the first instruction that it leaves unprotected. The fix gives each such
instruction the weakest wait that is enough, by tightening the wait above it if there is one.

The rule holds once `si-insert-waitcnts` has run; in a `-run-pass` test its findings are hints. It covers gfx6
to gfx12 and the CDNA processors, and is silent when the processor is unknown. It does not check:

- gfx1250's `xcnt` across a branch, which drains it; its `asynccnt` and `tensorcnt`, gfx12's expert scheduling mode, or `+precise-memory`;
- a release fence with a memory access between it and the barrier or atomic, an acquire that needs no
  invalidate, or the wait of a volatile access;
- global accesses at a workgroup release under `+cumode`, where the waves share one cache;
- stores that a caller or a callee left in flight;
- `undef` reads, and the code after an unknown opcode or an assembly macro, which may wait for anything.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=si-insert-waitcnts %s -o -
---
name: sum
body: |
  bb.0:
    $vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
    $vgpr3 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 4, 0, implicit $exec
    $vgpr4 = V_ADD_U32_e32 1, $vgpr2, implicit $exec
    S_ENDPGM 0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=si-insert-waitcnts %s -o -
---
name: sum
body: |
  bb.0:
    $vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
    $vgpr3 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 4, 0, implicit $exec
    S_WAITCNT 3953 ; vmcnt(1)
    $vgpr4 = V_ADD_U32_e32 1, $vgpr2, implicit $exec
    S_ENDPGM 0
...
```
"""  # noqa: E501 - a table's row cannot be wrapped

from collections.abc import Iterator

from amdgpu_ls.analysis.waitcnt import MissingWait, Reason, missing_waits
from amdgpu_ls.isa.waits import wait_text
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.waits.counter_waits import add_waits
from amdgpu_ls.passes.waits.wait_site import waits_above
from amdgpu_ls.rules.finding import Finding, Fix, Safety, Severity
from amdgpu_ls.rules.rule import InAudit, Rule

_MOST_RELATED = 4
_MESSAGES = {
    Reason.ENTRY: "the caller's loads may still be in flight here, into any register",
    Reason.READ: "`{register}` is read while its {noun} is in flight, so it may still hold its old value",
    Reason.OVERWRITTEN_RESULT: "`{register}` is written while its {noun} is in flight, "
    "which may overwrite it later",
    Reason.OVERWRITTEN_SOURCE: "`{register}` is overwritten while an earlier {noun} may not have read it yet",
    Reason.OVERWRITTEN_EXEC: "exec changes while an earlier {noun} may not have read it yet",
    Reason.OVERWRITTEN_MEMORY: "this store may overtake a scalar load through the same pointer",
    Reason.LDS_FILL: "LDS is accessed while a load into it is in flight",
    Reason.RETURN: "the function returns with its {noun} in flight, and the code after it will not wait",
    Reason.BARRIER: "this processor needs all counters drained at a barrier, "
    "but an earlier {noun} is in flight",
    Reason.FENCED_BARRIER: "other waves can pass this barrier before an earlier {noun} has finished, "
    "in spite of the release fence",
    Reason.RELEASE: "other waves can see this release before an earlier {noun} has finished",
    Reason.WRITE_BACK: "other waves can see this write before the cache write-back has finished",
    Reason.INVALIDATE: "the cache is invalidated before an earlier {noun} has finished, "
    "so later loads may read stale data",
    Reason.GS_DONE: "the shader reports that it is done while an earlier {noun} is in flight",
    Reason.DEALLOC: "the VGPRs are freed, and the wave's scratch memory with them, "
    "while a {noun} to it is in flight",
    Reason.GDS: "an ordered or wave-sync GDS operation must run alone, but an earlier {noun} is in flight",
    Reason.VCCZ: "on this processor a scalar load in flight can corrupt the flag that this branch tests",
    Reason.UNTRANSLATED: "`{register}` is overwritten while an earlier {noun} may still be replayed with it",
}


def check(context: MirContext) -> Iterator[Finding]:
    for shortfalls in missing_waits(context):
        first, *later = shortfalls
        rewrite = add_waits(context, shortfalls)
        title = f"Wait for {wait_text(first.wait)}" + (", and again for the later uses" if later else "")
        yield Finding(
            first.instruction,
            _message(first),
            related=_evidence(context, first, later),
            fix=Fix(title, rewrite, Safety.SAFE) if rewrite else None,
            severity=Severity.HINT if context.configuration.runs_single_passes else None,
        )


def _message(shortfall: MissingWait) -> str:
    fault = _MESSAGES[shortfall.reason].format(register=shortfall.register, noun=shortfall.culprits[-1].noun)
    return f"{fault}; wait for {wait_text(shortfall.wait)} first"


def _evidence(
    context: MirContext, first: MissingWait, later: list[MissingWait]
) -> Iterator[tuple[MachineInstr, str]]:
    culprits = {each.instruction: each.noun for each in first.culprits if each.instruction}
    for culprit, noun in list(culprits.items())[-_MOST_RELATED:]:
        yield culprit, f"this {noun} may not have finished"
    for above in waits_above(first.instruction):
        wait = wait_of(above, context.target) or {}
        if lax := {counter: wait[counter] for counter in first.wait if counter in wait}:
            is_unordered = not lax.keys().isdisjoint(first.unordered)
            why = (
                "proves nothing, as what is in flight can finish in any order"
                if is_unordered
                else "is too lax"
            )
            yield above, f"{wait_text(lax)} {why}"
    for shortfall in later[:_MOST_RELATED]:
        yield shortfall.instruction, f"this is too early as well, and needs {wait_text(shortfall.wait)}"


def _has_waits(context: MirContext) -> bool:
    return any(name.startswith("S_WAIT") and name != "S_WAITCNT_DEPCTR" for name in context.function.opcodes)


RULE = Rule(
    "missing-wait",
    Severity.WARNING,
    __doc__,
    check_mir=check,
    first_stage=Stage.WAITS_INSERTED,
    needs_processor=True,
    in_audit=InAudit(met_by="si-insert-waitcnts", was_met=_has_waits),
)
