"""A store, atomic or export that must be exact may run in helper lanes.

## Why it matters

Whole quad mode (WQM) turns on helper lanes so that derivatives work, and whole wave mode turns on all lanes.
Those lanes belong to no pixel or thread, so a buffer or image store, an atomic or an export in them writes
what nobody asked for. Before one, exec must go back to the live mask, and that mask must have been saved
*before* `S_WQM`: a copy made afterwards holds the helper lanes too.

The rule follows masks through copies, scalar logic, phis and spills, once lane modes are lowered. A mask that
it cannot trace, such as a live-in, may be the live mask and is no evidence. Global, flat, scratch and LDS
stores may run in helper lanes. A shader's return to its epilog, which exports, must not.

## Wrong

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=machine-scheduler %s -o -
---
name: late_live_mask
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $sgpr0_sgpr1_sgpr2_sgpr3, $vgpr0
    $exec = S_WQM_B64 $exec, implicit-def dead $scc
    %live:sreg_64 = COPY $exec
    %value:vgpr_32 = V_ADD_U32_e32 1, $vgpr0, implicit $exec
    $exec = S_AND_B64 $exec, %live, implicit-def dead $scc
    BUFFER_STORE_DWORD_OFFSET_exact %value, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec
    S_ENDPGM 0
...
```

## Right

```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=machine-scheduler %s -o -
---
name: live_mask_first
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $sgpr0_sgpr1_sgpr2_sgpr3, $vgpr0
    %live:sreg_64 = COPY $exec
    $exec = S_WQM_B64 $exec, implicit-def dead $scc
    %value:vgpr_32 = V_ADD_U32_e32 1, $vgpr0, implicit $exec
    $exec = S_AND_B64 $exec, %live, implicit-def dead $scc
    BUFFER_STORE_DWORD_OFFSET_exact %value, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec
    S_ENDPGM 0
...
```
"""

from collections.abc import Iterator

from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.helper_stores import exposed_stores, late_live_mask
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.passes.whole_quad_mode.repairs import repairs
from amdgpu_ls.rules.finding import Finding, Fix, Severity
from amdgpu_ls.rules.rule import Rule


def check(context: MachineContext) -> Iterator[Finding]:
    for store in exposed_stores(context):
        yield _finding(context, store)


def _finding(context: MachineContext, store: MachineInstr) -> Finding:
    lanes = exec_contents(context)[store]
    extra = "lanes that are not live" if lanes.mode is Mode.STRICT_WWM else "helper lanes"
    fault = f"this {_noun(store)} also runs in {extra}"
    related = [(lanes.origin, f"{extra} are turned on here")] if lanes.origin else []
    if late := late_live_mask(context, store):
        copy, switch = late
        related += [(copy, "so this copy of exec holds them"), (switch, "and this does not turn them off")]
        move = repairs(context).save_live_mask_earlier(copy)
        return Finding(
            store,
            f"{fault}: the live mask was saved with them already on; save it before entering WQM",
            related=related,
            fix=Fix("Save the live mask before entering WQM", move) if move else None,
        )
    advice = "restore exec before it" if lanes.mode.is_strict else "AND exec with the live mask before it"
    guard = None if lanes.mode.is_strict else repairs(context).run_in_exact_mode(store)
    return Finding(
        store,
        f"{fault}, as exec may still be in {lanes.mode.phrase}; {advice}",
        related=related,
        fix=Fix("Switch to exact mode first", guard) if guard else None,
    )


def _noun(store: MachineInstr) -> str:
    traits = store.opcode
    if traits.is_return:
        return "return, and the epilog's export,"
    return "export" if traits.is_exp else "atomic" if "ATOMIC" in store.name else "store"


RULE = Rule("helper-lane-store", Severity.WARNING, __doc__, check_machine=check, first_stage=Stage.SELECTED)
