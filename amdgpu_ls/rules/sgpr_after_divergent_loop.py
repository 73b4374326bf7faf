"""A scalar from a divergent loop is read per lane after it.

## Why it matters
Lanes leave a divergent loop one by one, but an SGPR holds one value for the whole wave. After the loop every
lane reads what the last iteration wrote, and not what it saw when it left. A compare's lane mask is no
better: each iteration clears the bits of the lanes that are gone.

A value that each lane needs for itself must be copied to a VGPR inside the loop. The fix does that, with
`implicit $exec` on the copy so that no pass folds it away. A lane mask must be merged with that of the
iteration before, as `SI_IF_BREAK` does.

The rule is silent on values that are the same in every iteration, on merged masks, and on a scalar that only
scalar code reads. After control-flow lowering, a divergent loop is one that ends in a branch on exec. A value
that passes through a spill slot is not followed.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %limit:vgpr_32 = COPY $vgpr0
    %zero:sreg_32 = S_MOV_B32 0
    %none:sreg_64 = S_MOV_B64 0
  bb.1:
    %left:sreg_64 = PHI %none, %bb.0, %gone, %bb.1
    %i:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
    %next:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
    %done:sreg_64 = V_CMP_GT_U32_e64 %next, %limit, implicit $exec
    %gone:sreg_64 = SI_IF_BREAK %done, %left, implicit-def dead $scc
    SI_LOOP %gone, %bb.1, implicit-def $exec, implicit-def dead $scc, implicit $exec
  bb.2:
    SI_END_CF %gone, implicit-def $exec, implicit-def dead $scc, implicit $exec
    $vgpr0 = V_MOV_B32_e32 %next, implicit $exec
    SI_RETURN implicit $vgpr0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %limit:vgpr_32 = COPY $vgpr0
    %zero:sreg_32 = S_MOV_B32 0
    %none:sreg_64 = S_MOV_B64 0
  bb.1:
    %left:sreg_64 = PHI %none, %bb.0, %gone, %bb.1
    %i:sreg_32 = PHI %zero, %bb.0, %next, %bb.1
    %next:sreg_32 = S_ADD_I32 %i, 1, implicit-def dead $scc
    %per_lane:vgpr_32 = COPY %next, implicit $exec
    %done:sreg_64 = V_CMP_GT_U32_e64 %next, %limit, implicit $exec
    %gone:sreg_64 = SI_IF_BREAK %done, %left, implicit-def dead $scc
    SI_LOOP %gone, %bb.1, implicit-def $exec, implicit-def dead $scc, implicit $exec
  bb.2:
    SI_END_CF %gone, implicit-def $exec, implicit-def dead $scc, implicit $exec
    $vgpr0 = V_MOV_B32_e32 %per_lane, implicit $exec
    SI_RETURN implicit $vgpr0
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.register_flow import EXEC, register_flow
from amdgpu_ls.analysis.stale_scalars import StaleRead, stale_reads
from amdgpu_ls.isa.registers import RegisterClass, register_class, subregister
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.model.subject import MirSubject
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule

_TAKE_ANY_CLASS = {"COPY", "PHI", "REG_SEQUENCE", "INSERT_SUBREG"}


def check(subject: MirSubject) -> Iterator[Finding]:
    taken: set[str] = set()
    for read in {(each.reader, each.operand): each for each in stale_reads(subject)}.values():
        if read.is_mask:
            what = "a lane mask from a divergent loop, which has lost the bits of the lanes that left early"
            advice = "merge each iteration's mask with the one before"
        else:
            what = "a scalar from a divergent loop, so lanes that left early read the last iteration's value"
            advice = "copy it to a VGPR inside the loop"
        is_direct = any(result.overlaps(read.operand.parts) for result in read.writer.defs)
        yield Finding(
            read.reader.span_of(read.operand),
            f"`{read.operand.spelling}` {'is' if is_direct else 'depends on'} {what}; {advice}",
            related=[
                (read.writer, "each iteration overwrites it here, for all lanes"),
                (read.exit, "lanes leave the loop one by one here"),
            ],
            fix=_copy_in_loop(subject, read, taken),
        )


def _copy_in_loop(subject: MirSubject, read: StaleRead, taken: set[str]) -> Fix | None:
    """Only for a register with one write, which every lane that gets here has therefore run."""
    reader, operand, writer = read.reader, read.operand, read.writer
    if not operand.is_virtual or register_flow(subject).all_writers(operand.name) != [writer]:
        return None
    vector = _vector_class(subject, read)
    places = [index for index, each in enumerate(reader.operands) if each is operand]
    anchor = _all_lanes_on_after(writer)
    if not vector or not anchor or writer.bundle or reader.bundle:
        return None
    if not all(_takes(subject, read, place, vector) for place in places):
        return None
    name, rewrite = subject.function.fresh_register("per_lane", taken), Rewrite()
    rewrite.insert_after(anchor, f"{name}:{vector.name} = COPY {operand.spelling}, implicit $exec")
    for place in places:
        rewrite.replace(reader.operand_span(place), name)
    return Fix(f"Copy `{operand.spelling}` to a VGPR inside the loop", rewrite)


def _all_lanes_on_after(writer: MirInstruction) -> MirInstruction | None:
    """A copy must follow the block's phis, and the instruction that lets lanes rejoin."""
    anchor = writer
    for each in writer.block.instructions[writer.index :]:
        if each.name.startswith(("SI_ELSE", "S_OR_SAVEEXEC", "EXIT_STRICT")):
            return None
        restores_exec = each.name.startswith("S_OR_B") and any(result.overlaps(EXEC) for result in each.defs)
        if each.is_phi or each.name == "SI_END_CF" or restores_exec:
            anchor = each
    return None if anchor.opcode.is_terminator else anchor


def _vector_class(subject: MirSubject, read: StaleRead) -> RegisterClass | None:
    whole = register_class(subject.function.register_classes.get(read.operand.name, ""))
    piece = subregister(read.operand.subregister) or whole
    if not piece or piece.bits < 32:
        return None
    suffix = "_align2" if subject.target.has("vgpr-align2") else ""
    return register_class("vgpr_32" if piece.bits == 32 else f"vreg_{piece.bits}{suffix}")


def _takes(subject: MirSubject, read: StaleRead, place: int, vector: RegisterClass) -> bool:
    reader = read.reader
    if reader.name in _TAKE_ANY_CLASS:
        classes = subject.function.register_classes
        return not any(classes.get(result.name) == "vreg_1" or result.type for result in reader.defs)
    slots = reader.opcode.operands[place : place + 1]
    allowed = [each for slot in slots for each in slot.possible_classes(subject.target)]
    return bool(allowed) and all(map(vector.is_subclass_of, allowed))


RULE = Rule("sgpr-after-divergent-loop", Severity.WARNING, __doc__, check_mir=check)
