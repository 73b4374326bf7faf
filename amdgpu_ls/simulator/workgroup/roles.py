"""What each instruction does for the order of LDS accesses: IR's fences and machine code's waits, as one.

An access takes a ticket on a counter. It is complete once a wait has let fewer remain than were taken after
it.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from amdgpu_ls.blocks import Function, Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, counter_on, decode_wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.wait_events import Stream, accesses_lds, awaited_by, events_of
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.ir.fences import RELEASING, Release, fences_in, spaces_of
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.inline_asm import assembly_of
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.simulator.program import Program

COUNTERS = (Counter.DS, Counter.LOAD, Counter.ASYNC)
_BY_FENCE: Mapping[Counter, int] = {Counter.DS: 0, Counter.LOAD: 0}
_IR_WAIT = re.compile(r"llvm\.amdgcn\.s\.(waitcnt|wait\.(?:ds|load|async)cnt)")
_IR_SIGNAL = re.compile(r"llvm\.amdgcn\.s\.barrier(\.signal(\.isfirst)?)?")
_INTO_LDS = re.compile(r"llvm\.amdgcn\..*load(\.to)?\.lds\b")
_NARROW_SCOPES = ("singlethread", "wavefront")
_RELEASING_NUMBERS = (5, 6, 7)
"""LLVM's AtomicOrdering, as `ATOMIC_FENCE` has it."""
_LONGEST_POLL = 24


class Role(NamedTuple):
    counter: Counter = Counter.DS
    """That of its own LDS accesses."""
    tickets: tuple[Counter, ...] = ()
    """Those that it takes whether or not it reaches LDS."""
    waits: Mapping[Counter, int] = {}
    uses: tuple[Instruction, ...] = ()
    """In IR, the loads whose results it needs, and which llc therefore waits for."""
    signals: bool = False
    is_atomic: bool = False
    """Beyond what the log of accesses knows."""
    is_assumption: bool = False


NO_ROLE = Role()


def role_of(program: Program, at: Instruction) -> Role:
    """`program` is the function that holds it."""
    context = program.context
    if isinstance(at, IrInstruction):
        role = _of_ir(program, at)
    else:
        assert isinstance(at, MachineInstr)
        role = _of_machine_code(context, at.decoded)
        is_atomic = any(each.ordering for each in at.memory) or (at.opcode.may_load and _polls(context, at))
        role = role._replace(is_atomic=is_atomic)
    if role.signals and _waits_by_itself(context):
        role = role._replace(waits={**role.waits, **_BY_FENCE})
    return NO_ROLE if role == NO_ROLE else role


def is_checked(at: Instruction) -> bool:
    """Whether its text shows it to be a barrier or an access to LDS."""
    if isinstance(at, IrInstruction):
        is_access = at.pointer and at.opcode != "getelementptr" and at.address_space == LDS
        return bool(is_access or _IR_SIGNAL.fullmatch(at.callee_name))
    assert isinstance(at, MachineInstr)
    is_access = at.opcode.is_ds and (at.opcode.may_load or at.opcode.may_store) and accesses_lds(at.decoded)
    return (is_access and at.name not in families.CROSS_LANE) or at.name in families.BARRIER_SIGNAL


def may_synchronise(program: Program, call: Instruction) -> bool:
    """Of code that is not in the file. In IR only a convergent function may hold a barrier."""
    if isinstance(call, MachineInstr):
        return call.opcode.is_call
    assert isinstance(call, IrInstruction)
    module = program.image.module
    attributes = {**module.function_attributes(call.callee_name), **module.resolved(call.attributes)}
    is_outside = call.callee and not call.asm and not call.callee_name.startswith("llvm.")
    return bool(is_outside) and "convergent" in attributes and "nosync" not in attributes


def _waits_by_itself(context: AnyContext) -> bool:
    """On older processors the hardware or llc waits for everything before each barrier."""
    target = context.target
    if not target.processor or target.has("auto-waitcnt-before-barrier"):
        return True
    backs_off = target.has("back-off-barrier") or target.processor.generation >= 12
    return context.stage < Stage.WAITS_INSERTED and not backs_off


def _of_ir(program: Program, at: IrInstruction) -> Role:
    context, name = program.context, at.callee_name
    function, target = context.function, context.target
    assert isinstance(function, IrFunction)
    sources = (function.definition(each) for each in at.operands)
    role = Role(uses=tuple(each for each in sources if isinstance(each, IrInstruction) and _may_read(each)))
    if at.asm and (assembly := assembly_of(at, target)):
        return _of_statements(context, [each.decoded for each in assembly.statements])._replace(
            uses=role.uses
        )
    if at.ordering in RELEASING and at.opcode != "load":
        spaces = spaces_of(at, program.image.module)
        return role._replace(waits=_BY_FENCE if _covers_lds(Release(at.syncscope, spaces)) else {})
    if (found := _IR_WAIT.fullmatch(name)) and at.arguments:
        opcode = "S_" + found[1].upper().replace(".", "_")
        wait = decode_wait(opcode, (at.arguments[0].integer or 0) & 0xFFFF, target)
        waits = dict.fromkeys(COUNTERS, 0) if wait is None else _waits(wait, target)
        # How many DS instructions the IR becomes is not known.
        return role._replace(waits={each: count * (each is not Counter.DS) for each, count in waits.items()})
    return role._replace(
        counter=Counter.ASYNC if ".async." in name else Counter.LOAD if _INTO_LDS.match(name) else Counter.DS,
        signals=bool(_IR_SIGNAL.fullmatch(name)),
        is_atomic=at.opcode == "load" and at.is_volatile and _polls(context, at),
        is_assumption=name == "llvm.assume",
    )


def _may_read(at: IrInstruction) -> bool:
    return at.opcode in ("load", "atomicrmw", "cmpxchg") or at.callee_name.startswith("llvm.amdgcn.ds.")


def _covers_lds(release: Release) -> bool:
    return not release.scope.startswith(_NARROW_SCOPES) and release.spaces != {"global"}


def _waits(wait: Wait, target: Target) -> dict[Counter, int]:
    return {each: wait[own] for each in COUNTERS if (own := counter_on(target, each)) in wait}


def _of_machine_code(context: AnyContext, at: DecodedInstr) -> Role:
    if at.assembly:
        return _of_statements(context, [each.decoded for each in at.assembly.statements])
    target, opcode = context.target, at.opcode
    if at.name in ("ATOMIC_FENCE", "G_FENCE"):
        ordering, scope = (each.value for each in at.explicit[:2])
        return Role(waits=_BY_FENCE if ordering in _RELEASING_NUMBERS and scope and _fences(context) else {})
    if any(each.stores and each.ordering in RELEASING for each in at.memory):
        return Role(waits=_BY_FENCE)
    signals = at.name in families.BARRIER_SIGNAL or any(
        _IR_SIGNAL.fullmatch(each.name) for each in at.operands
    )
    if not target.processor:
        return Role(signals=signals)
    counted = {each.counter for each in events_of(at) if opcode.is_vmem or each.stream is Stream.LDS}
    tickets = [each for each in COUNTERS[:2] if counter_on(target, each) in counted]
    counter = Counter.LOAD if at.name in families.LOAD_INTO_LDS else Counter.DS
    if opcode.uses_async_cnt:
        counter, tickets = Counter.ASYNC, [Counter.ASYNC]
    waits = _waits(awaited_by(at), target) if at.is_known else {}
    return Role(counter, tuple(tickets), waits, signals=signals)


def _of_statements(context: AnyContext, statements: list[DecodedInstr]) -> Role:
    """Its waits are taken to follow its accesses."""
    roles = [_of_machine_code(context, each) for each in statements]
    return Role(
        next((each.counter for each in roles if each.counter is not Counter.DS), Counter.DS),
        tuple(counter for each in roles for counter in each.tickets),
        {counter: count for each in roles for counter, count in each.waits.items()},
        signals=any(each.signals for each in roles),
    )


def _fences(context: AnyContext) -> bool:
    """A scope's number depends on the file, so the IR's fences tell whether it covers the workgroup."""
    barriers = context.module.ask(fences_in, context.function.name).at_barriers.values()
    releases = [release for block in barriers for barrier in block for release in barrier]
    return not releases or any(map(_covers_lds, releases))


def _polls(context: AnyContext, load: Instruction) -> bool:
    """It is all that a short loop accesses, and always at one address: assembly has no other atomic load."""
    function: Function[Any] = context.function
    cycles = cycles_of(function)
    if not (cycle := cycles.innermost.get(load.block)):
        return False
    code = [each for block in cycles.blocks(cycle) for each in block.instructions if each is not load]
    if len(code) > _LONGEST_POLL:
        return False
    if isinstance(load, IrInstruction):
        pointer = load.operands[0].name
        return not any(each.name == pointer or each.opcode in ("load", "store") for each in code)
    assert isinstance(load, MachineInstr)
    address = load.decoded.reads
    return not any(
        each.opcode.is_ds
        or each.opcode.is_vmem
        or each.name in families.BARRIER_SIGNAL
        or any(result.overlaps(address) and not result.is_exec for result in each.defs)
        for each in code
    )
