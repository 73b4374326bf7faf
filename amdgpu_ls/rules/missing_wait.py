"""An instruction depends on a memory operation that may still be in flight.

## Why it matters
The hardware does not stall for a load. It counts the operations in flight, and the program must wait until
the count is low enough. Without that wait a register holds its old value some of the time, and LLVM's
verifier sees nothing wrong. The rule follows each counter along all paths, and reports:

| Instruction | Must wait for |
|---|---|
| reads or overwrites a register | its load, atomic or message; an overwrite also for the export or GDS operation (on gfx6, the store) that has yet to read it |
| overwrites a source of a memory access, on gfx1250 | the translation of its address (`xcnt`) |
| overwrites a VGPR, in expert scheduling mode | the memory instructions that have yet to read it (`vm_vsrc`) |
| uses a VGPR and is no VALU, in that mode | the VALUs that write it; for an overwrite, also those that read it (`va_vdst`) |
| writes exec | exports and GDS operations |
| accesses LDS | loads into LDS, unless they are asynchronous or alias information may tell them apart; in assembly, only with evidence that they overlap |
| stores through an IR pointer | scalar loads through the same pointer |
| the first of a callable function; a return | everything but gfx10's and later stores |
| `S_BARRIER` up to gfx908 | everything; in hand-written assembly, stores to LDS |
| a barrier in assembly, where the function's other barriers wait for LDS | stores to LDS |
| a barrier or an atomic after a release fence; a releasing atomic | the LDS and global accesses that the scope and address spaces cover |
| an atomic, or a store with no memory operand, after a cache write-back | the write-back |
| a cache invalidate | atomics that acquire, by themselves or through a fence (in assembly, the one directly above); for `BUFFER_WBINVL1*` and `BUFFER_GL*_INV`, all of vmcnt |
| the `GS_DONE` message | all of vmcnt |
| the `DEALLOC_VGPRS` message | stores that are known to go to scratch memory |
| `DS_GWS_*`, `DS_ORDERED_COUNT`, and whatever follows one | GDS operations |

As in llc, only a wait for zero counts while operations that can overtake each other share a counter. Expert
scheduling mode is on from the `S_SETREG` that sets it. Late MIR shows no fences, so those are read from the
embedded IR function, which llc's output has.

Instructions in inline assembly count like any others. People use it to time their own accesses, so the waits
for LDS, barriers, releases and returns are not asked for across its edge.

A counter cannot pass its maximum, so an operation with that many behind it has finished. llc waits for it all the
same, and only hand-written assembly is excused.

One missing wait is one finding, on the first instruction that it leaves unprotected. The fix gives each such
instruction the weakest wait that is enough, by tightening the wait above it if there is one.

The rule holds once `si-insert-waitcnts` has run; in a `-run-pass` test its findings are hints. It covers gfx6
to gfx12 and the CDNA processors. It does not check:

- when an asynchronous transfer finishes, `+precise-memory`, or what is pending across an unknown opcode or an
  assembly macro; `not-checked` tells of each;
- a release fence with a memory access between it and the barrier or atomic, an acquire that needs no
  invalidate, or the wait of a volatile access;
- global accesses at a workgroup release under `+cumode`, where the waves share one cache;
- stores that a caller or a callee left in flight;
- `undef` reads and virtual registers.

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

from amdgpu_ls.analysis.waitcnt import MissingWait, Reason, checked_code, missing_waits
from amdgpu_ls.analysis.waitcnt.transfer import doubtful_lds_accesses
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter, wait_text
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.wait_events import is_async
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_assembly
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.waits.counter_waits import add_waits
from amdgpu_ls.passes.waits.wait_site import waits_above
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding, Fix, Safety, Severity
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.rules.rule import InAudit, Rule
from amdgpu_ls.rules.unchecked_waits import UNREAD, first_of_each

_MOST_RELATED = 4
_is_async = analysis(is_async)
_ASYNC = (
    "the waits for asynchronous transfers are not checked: only the program knows which part of LDS each one "
    "serves; check that each is waited for before that part is used"
)
_OVERLAP = (
    "LDS accesses beside a load into LDS are not checked: nothing shows whether they are to the same bytes; "
    "check that each buffer is waited for before it is used"
)
_PRECISE = (
    "the wait after every access that `+precise-memory` asks for is not checked: there is no rule for it; "
    "let `si-insert-waitcnts` add them"
)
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
    Reason.UNLIKE_OTHER_BARRIERS: "other waves can pass this barrier before an earlier {noun} has finished, "
    "though the function's other barriers wait for LDS",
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


def check(context: MachineContext) -> Iterator[Finding | Diagnostic]:
    yield from _gaps(context)
    for fault in missing_waits(context):
        first, *later = fault
        rewrite = add_waits(context, fault)
        title = f"Wait for {wait_text(first.wait)}" + (", and again for the later uses" if later else "")
        yield Finding(
            checked_code(context).owner(first.place),
            _message(first),
            related=_evidence(context, first, later),
            fix=Fix(title, rewrite, Safety.SAFE) if rewrite else None,
            severity=Severity.HINT if context.configuration.runs_single_passes else None,
        )
    if doubtful := doubtful_lds_accesses(context):
        yield not_checked(min(doubtful, key=lambda each: each.line), _OVERLAP)


def _gaps(context: MachineContext) -> Iterator[Diagnostic]:
    if context.target.processor and not context.configuration.runs_single_passes:
        if not is_assembly(context):  # there, `syntax` tells of each line that was not read
            yield from first_of_each(context, [(UNREAD, _is_unknown)])
        yield from first_of_each(context, [(_ASYNC, _is_async)])
        if context.target.has("precise-memory"):
            yield not_checked(context.function, _PRECISE)


def _is_unknown(instruction: DecodedInstr) -> bool:
    return not instruction.is_known


def _message(missing: MissingWait) -> str:
    fault = _MESSAGES[missing.reason].format(register=missing.register, noun=missing.culprits[-1].noun)
    if Counter.VA_VDST in missing.wait or Counter.VM_VSRC in missing.wait:
        fault += " (expert scheduling mode is on)"
    return f"{fault}; wait for {wait_text(missing.wait)} first"


def _evidence(
    context: MachineContext, first: MissingWait, later: list[MissingWait]
) -> Iterator[tuple[MachineInstr, str]]:
    code = checked_code(context)
    culprits = {code.owner(each.place): each.noun for each in first.culprits if each.place}
    for culprit, noun in list(culprits.items())[-_MOST_RELATED:]:
        yield culprit, f"this {noun} may not have finished"
    for above in waits_above(code.owner(first.place)):
        wait = wait_of(above, context.target) or {}
        if lax := {counter: wait[counter] for counter in first.wait if counter in wait}:
            is_unordered = not lax.keys().isdisjoint(first.unordered)
            why = (
                "proves nothing, as what is in flight can finish in any order"
                if is_unordered
                else "is too lax"
            )
            yield above, f"{wait_text(lax)} {why}"
    for missing in later[:_MOST_RELATED]:
        yield code.owner(missing.place), f"this is too early as well, and needs {wait_text(missing.wait)}"


def _has_waits(context: MachineContext) -> bool:
    return families.COUNTER_WAIT.is_among(context.function.opcodes)


RULE = Rule(
    "missing-wait",
    Severity.WARNING,
    __doc__,
    check_machine=check,
    first_stage=Stage.WAITS_INSERTED,
    needs_processor=True,
    in_audit=InAudit(met_by="si-insert-waitcnts", was_met=_has_waits),
)
