"""A wait state or an `S_WAITCNT_DEPCTR` that the hardware needs is missing.

## Why it matters

AMD GPUs do not stall for every dependency. Between certain pairs of instructions the program must leave a gap,
or the second one uses an old value, usually in some lanes only and not on every run. A *wait state* is one
instruction between the two on the shortest path; `S_NOP n` gives n + 1.

The rule follows branches, loops, bundles and partial registers. It also reads inline assembly, which llc does
not: the instructions in it can be either side of a hazard, and an `s_nop` in it counts.

It holds once `post-RA-hazard-rec` has run, and for GFX12's SGPR waits once `amdgpu-wait-sgpr-hazards` has. In a
`-run-pass` test it is a hint. The fix adds the fewest wait states or the one wait that is needed.

LLVM pads a few pairs that AMD's ISA manuals do not list, and the message says so. In hand-written assembly those
are info.

| Processors | Checked |
|---|---|
| GFX6 to GFX9, CDNA | A VALU's scalar result read by memory, `V_DIV_FMAS` or a lane select; DPP; m0; `S_SETREG`; data of a wide store; half of vcc before a branch |
| Unless xnack is off | Runs of loads that a page fault would repeat with changed registers |
| gfx908, gfx90a, gfx942, gfx950 | MFMA results and accumulators, AGPR moves, dot products |
| gfx942, gfx950 | Scalar, transcendental and partial results read by a VALU; lane reads and swaps |
| GFX10.1 | SGPRs and exec overwritten while they are read; LDS and VMEM around a branch; long image instructions; `V_CMPX` before `V_PERMLANE` |
| GFX10 | A float atomic before `S_DENORM_MODE` |
| GFX11, GFX12 | WMMA results; parameter loads; `V_CMPX` before `V_PERMLANE` |
| GFX11 | Transcendental results; in wave64, rewritten lane masks and sources from both sides of an exec write |
| gfx1200, gfx1201 | SGPRs rewritten after a VALU has read them |
| gfx1250, gfx1251 | VALUs beside a transcendental or a WMMA, also those that overwrite its accumulator input; asynchronous barrier arrives; reads of the wave's status |

No rule covers these, and `not-checked` says so where one may apply: the stale vcc flag after a scalar load on GFX6
and GFX7; gfx90a's 64-bit shift by the last register of a block; GFX11.5's export priority; gfx1250's reads of the
scratch base and writes of the mode; and what lies past an unknown opcode, or past a jump, macro or condition in
inline assembly. Nor does the rule see the `S_NOP` before freeing VGPRs, pairs split between a caller and its callee,
or pairs whose distance counts VALUs and that have more than 32 blocks without one around them.

## Wrong

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=post-RA-hazard-rec %s -o -
---
name: neighbour
body: |
  bb.0:
    $vgpr0 = V_MOV_B32_e32 1, implicit $exec
    $vgpr1 = V_MOV_B32_dpp $vgpr1, $vgpr0, 273, 15, 15, 0, implicit $exec
    S_ENDPGM 0
...
```

## Right

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=post-RA-hazard-rec %s -o -
---
name: neighbour
body: |
  bb.0:
    $vgpr0 = V_MOV_B32_e32 1, implicit $exec
    S_NOP 1
    $vgpr1 = V_MOV_B32_dpp $vgpr1, $vgpr0, 273, 15, 15, 0, implicit $exec
    S_ENDPGM 0
...
```
"""  # noqa: E501 - a table's rows cannot be wrapped

from collections.abc import Iterator, Sequence
from itertools import groupby

from amdgpu_ls.analysis.hazards import hazards
from amdgpu_ls.analysis.hazards.kinds import HANDS_OVER, kinds_of
from amdgpu_ls.analysis.hazards.persistent import replay_start
from amdgpu_ls.analysis.hazards.rules import WAIT_STATES, Hazard, PersistentHazard, checked_code, padding_for
from amdgpu_ls.analysis.hazards.tables.rdna import ANY_VALU, V_NOP
from amdgpu_ls.analysis.hazards.tables.unchecked import UNCHECKED
from amdgpu_ls.machine.emitted import ASM_END, ASM_START, EmittedCode, Place
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import first_name
from amdgpu_ls.model.context import MachineContext, is_hand_written
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.waits.hazard_remedies import Remedies
from amdgpu_ls.passes.waits.printing import as_mir
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding, Fix, Safety, Severity
from amdgpu_ls.rules.rule import InAudit, Rule
from amdgpu_ls.rules.unchecked_waits import first_of_each
from amdgpu_ls.text.wording import counted

_HANDED_OVER = "the code that runs next may read {register} before {first} has written it"


def check(context: MachineContext) -> Iterator[Finding | Diagnostic]:
    yield from _gaps(context)
    if not (found := hazards(context)):
        return
    code = checked_code(context)
    is_hint = context.configuration.runs_single_passes or _precedes_hazard_pass(context, found)
    is_excused = is_hand_written(context)
    for (second, is_caution), group in groupby(
        found, lambda h: (code.owner(h.second), is_excused and bool(h.caution))
    ):
        together = list(group)
        message = ". Also, ".join(f"{_risk(code, each)}: {_advice(code, each)}" for each in together[:3])
        if all(each.caution for each in together):
            message += f"\nLLVM pads this out of caution: AMD's ISA manual {together[0].caution}."
        yield Finding(
            second,
            message,
            related=dict.fromkeys(cause for hazard in together for cause in _causes(code, hazard)),
            fix=_fix(context, together),
            severity=Severity.HINT if is_hint else Severity.INFO if is_caution else None,
            pattern=_pattern(together[0]),
        )


def _pattern(hazard: Hazard) -> str:
    is_replay = isinstance(hazard.rule, PersistentHazard) and hazard.rule.is_replay
    return hazard.rule.risk if is_replay else hazard.rule.name


def _gaps(context: MachineContext) -> Iterator[Diagnostic]:
    if context.target.processor and not context.configuration.runs_single_passes:
        wording = "the hazard of {} is not checked: there is no rule for it; see `amdgpu-ls rule hazard`"
        gaps = [(wording.format(each.name), each.concerns) for each in UNCHECKED if each.on(context.target)]
        yield from first_of_each(context, gaps)


def _precedes_hazard_pass(context: MachineContext, found: Sequence[Hazard]) -> bool:
    """Where llc's pass has left no trace, one hazard is a slip, but several show that it is still to come."""
    are_several = len({each.first for each in found}) > 1 and len({each.second for each in found}) > 1
    return are_several and context.rival_stage is Stage.WAITS_INSERTED


def _risk(code: EmittedCode, hazard: Hazard) -> str:
    hands_over = kinds_of(code.at(hazard.second)) & hazard.rule.second.kinds & HANDS_OVER
    risk = _HANDED_OVER if hands_over else hazard.rule.risk
    text = risk.format(register=f"`{first_name(hazard.registers)}`", first=_name(code, hazard.first))
    if code.owner(hazard.second).is_inline_asm and code.at(hazard.second).opcode is not ASM_START:
        return text.replace("this", f"this `{code.spelling(hazard.second)}`", 1)
    return text


def _name(code: EmittedCode, place: Place) -> str:
    if code.at(place).opcode is ASM_END:
        return "the inline assembly"
    return ("the assembly's " if code.owner(place).is_inline_asm else "") + f"`{code.spelling(place)}`"


def _advice(code: EmittedCode, hazard: Hazard) -> str:
    remedy, second = hazard.rule.remedy, code.at(hazard.second)
    if remedy in (WAIT_STATES, V_NOP):
        needed = counted(hazard.needed, "wait state" if remedy == WAIT_STATES else "other VALU")
        return f"it needs {needed} between them and has {hazard.distance or 'none'}"
    if remedy.counter:
        return f"wait for {remedy.counter.value}(0) between them"
    if remedy.operand:
        most = (second.immediate(remedy.operand) or 0) - hazard.missing
        return f"its `{remedy.operand}` must be at most {most}"
    if remedy == ANY_VALU:
        return "put a VALU other than `V_NOP` between them"
    return f"put `{as_mir(padding_for(remedy, 1, second.target))[0]}` between them"


def _causes(code: EmittedCode, hazard: Hazard) -> Iterator[tuple[MachineInstr, str]]:
    first, register = code.at(hazard.first), first_name(hazard.registers)
    if start := replay_start(code, hazard):
        yield code.owner(start), "from here on, the run writes a register that it reads"
        return
    verb = "written" if first.writes.bits & hazard.registers else "read"
    yield (
        code.owner(hazard.first),
        f"`{register}` is {verb} here" if register else "the hazard starts here",
    )
    if hazard.armed_at and isinstance(hazard.rule, PersistentHazard) and hazard.rule.precondition:
        yield code.owner(hazard.armed_at), hazard.rule.precondition.note


def _fix(context: MachineContext, together: list[Hazard]) -> Fix | None:
    remedies = Remedies(context)
    if not all(map(remedies.mend, together)):
        return None
    return Fix(_title(together), remedies.rewrite(), Safety.SAFE)


def _title(together: list[Hazard]) -> str:
    remedies = [hazard.rule.remedy for hazard in together]
    if set(remedies) == {WAIT_STATES}:
        states = sum(hazard.missing for hazard in together)
        return f"Add {counted(states, 'wait state')}"
    if all(remedy.counter for remedy in remedies):
        return "Wait for " + " ".join(dict.fromkeys(f"{r.counter.value}(0)" for r in remedies if r.counter))
    if all(remedy.operand for remedy in remedies):
        return "Lower " + " and ".join(f"`{remedy.operand}`" for remedy in remedies)
    return "Separate the two instructions"


RULE = Rule(
    "hazard",
    Severity.WARNING,
    __doc__,
    check_machine=check,
    first_stage=Stage.HAZARDS_RESOLVED,
    needs_processor=True,
    in_audit=InAudit(met_by="post-RA-hazard-rec"),
)
