"""Repairs to code whose lane modes are already lowered. Each gives None where it would not be safe."""

from amdgpu_ls.analysis.control_flow import control_flow
from amdgpu_ls.analysis.lane_modes.exec_contents import exec_contents
from amdgpu_ls.analysis.lane_modes.exec_writes import copies_exec, masked_with, operation_of, sets_exec
from amdgpu_ls.analysis.lane_modes.mir_code import mir_code
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.memo import remembered
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.model.subject import MirSubject
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.whole_quad_mode.wave import Wave
from amdgpu_ls.syntax.mir.operand import Operand


def save_live_mask_earlier(subject: MirSubject, copy: MirInstruction) -> Rewrite | None:
    """Move a copy of exec above the `S_WQM` before it, if all that it is used for is leaving WQM."""
    enter, mask = _first_wqm(subject), copy.operands[0]
    if enter is None or copy.block is not enter.block or copy.bundle or enter.bundle:
        return None
    between = copy.block.instructions[enter.index + 1 : copy.index]
    if any(sets_exec(each) or _may_touch(each, mask) for each in between):
        return None
    if not all(map(masked_with, register_flow(subject).readers_from(copy.block, copy.index + 1, mask.parts))):
        return None
    # A load that is still in flight to this register would now overwrite the copy.
    if mask.physical and any(
        _may_touch(each, mask) for each in copy.block.instructions[: enter.index] if each.opcode.may_load
    ):
        return None
    rewrite = Rewrite()
    rewrite.move(copy, enter)
    rewrite.because(copy, "above the switch to WQM, exec holds only live lanes")
    return rewrite


def run_in_exact_mode(subject: MirSubject, store: MirInstruction) -> Rewrite | None:
    """AND the saved live mask into exec, and return to WQM afterwards if other code may count on it."""
    live = _live_mask_at(subject, store)
    if live is None or store.bundle or mir_code(subject).is_scc_live(store.block, store.index):
        return None
    wave, rewrite = (
        Wave(subject, 32 if _saved_live_mask(subject)[0].operands[1].name == "$exec_lo" else 64),
        Rewrite(),
    )
    if _only_exact_code_follows(subject, store):
        rewrite.insert_before(store, wave.logic(wave.exec, "AND", wave.exec, live.spelling))
    elif live.is_virtual and not store.opcode.is_terminator:
        saved = wave.fresh("wqm_exec")
        rewrite.insert_before(store, wave.save_exec(saved, "AND", live.spelling))
        rewrite.insert_after(store, f"{wave.exec} = COPY {saved}")
    else:
        return None
    rewrite.because(store, f"`{live.spelling}` holds the live lanes")
    return rewrite


def _live_mask_at(subject: MirSubject, store: MirInstruction) -> Operand | None:
    """The register that the live mask was saved in, if only kills have changed it since."""
    flow = register_flow(subject)
    for save in _saved_live_mask(subject)[:1]:
        live = save.operands[0]
        writers = flow.writers_at(store.block, store.index, live.parts)
        is_intact = all(each is save or (each and _is_kill_of(each, live)) for each in writers)
        # In SSA code a kill leaves the live mask in another register.
        readers = list(flow.readers_from(save.block, save.index + 1, live.parts))
        is_superseded = any(
            operation_of(each.name) == "ANDN2" and not _is_kill_of(each, live) for each in readers
        )
        if is_intact and not is_superseded and _is_available(subject, save, store):
            return live
    return None


def _is_available(subject: MirSubject, save: MirInstruction, store: MirInstruction) -> bool:
    """Reading the mask at the store must not contradict `killed`, `dead` or `liveins`."""
    live, function = save.operands[0], subject.function
    if live.is_dead or store.block not in control_flow(function).rank:
        return False
    if register_flow(subject).is_live_at(store.block, store.index, live.parts):
        return True
    is_killed = any(
        each.is_killed and each.overlaps(live.parts) for i in function.instructions for each in i.uses
    )
    return not is_killed and (live.is_virtual or store.block is save.block)


def _is_kill_of(instruction: MirInstruction, live: Operand) -> bool:
    names = [operand.name for operand in instruction.operands[:2]]
    return operation_of(instruction.name) == "ANDN2" and names == [live.name, live.name]


def _only_exact_code_follows(subject: MirSubject, store: MirInstruction) -> bool:
    code = mir_code(subject)
    return not any(
        successor.instructions or successor.successors for successor in store.block.successors
    ) and all(
        each.opcode.disables_wqm or each.opcode.is_return or not code.follows_exec(each)
        for each in store.block.instructions[store.index + 1 :]
    )


def _may_touch(instruction: MirInstruction, register: Operand) -> bool:
    is_opaque = instruction.opcode.is_call or not instruction.is_known
    return is_opaque or any(operand.overlaps(register.parts) for operand in instruction.operands)


@remembered
def _first_wqm(subject: MirSubject) -> MirInstruction | None:
    """The write that first takes the entry block out of exact mode, if it is an `S_WQM`."""
    entry, contents = subject.function.blocks[0], exec_contents(subject)
    first = next((each for each in entry.instructions if each in contents), None)
    origin = first and contents[first].origin
    return origin if origin and operation_of(origin.name) == "WQM" and not entry.predecessors else None


@remembered
def _saved_live_mask(subject: MirSubject) -> list[MirInstruction]:
    """The copies of exec between its initialisation and that `S_WQM`."""
    enter = _first_wqm(subject)
    above = enter.block.instructions[: enter.index] if enter else []
    start = max((each.index for each in above if sets_exec(each)), default=0)
    return [each for each in above[start:] if copies_exec(each)]
