"""Runs a function once, and tells all that it leaves behind, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import GLOBAL, PRIVATE
from amdgpu_ls.isa.semantics.bits import ALL_LANES, Bits, Flags, all_ones, blend
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.errors import FAILED, InputsError, UnsupportedError
from amdgpu_ls.simulator.inputs.given import given_trial
from amdgpu_ls.simulator.inputs.notation import EXEC, MEMORIES, key_of, register_name
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.machine.abi.liveness import by_number
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Event, Run
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.values import repacked

FINISHED, UNKNOWN = "finished", "unknown"
_MOST_STORES = 1 << 17
_SPACES = {**MEMORIES, PRIVATE: "scratch"}
_UNSTATED = frozenset({"$mode", "$sgpr_null", "$sgpr_null_hi"})

Lanes = list[str | None]
"""A value for each lane of a wave, or None where it is undefined."""


class Store(NamedTuple):
    space: str
    address: str
    size: int
    value: str | None
    wave: int
    lane: int
    at: Instruction | None


class Simulation(NamedTuple):
    """All but the stores is of the first wave."""

    result: str
    reason: str = ""
    at: Instruction | None = None
    returns: Sequence[Lanes] = ()
    """For each scalar of the result."""
    events: Sequence[tuple[str, Sequence[Lanes]]] = ()
    """Exports, and calls to what is not in the file."""
    stores: Sequence[Store] = ()
    registers: Mapping[str, Lanes | str | int | None] = {}


def simulate(program: Program, given: Mapping[str, Any]) -> Simulation:
    """Raises `InputsError`."""
    sides = Sides(program, program)
    try:
        trial, watcher = given_trial(sides, given), _Watcher()
        with np.errstate(all="ignore"):
            run = sides.run_before(replace(trial.launch, exact_floats=True), watcher)
    except UnsupportedError as error:
        return Simulation(UNKNOWN, error.reason, error.at)
    except InputsError:
        raise
    except Exception as error:
        return Simulation(UNKNOWN, f"{FAILED}: {type(error).__name__}: {error}")
    if run.discards:
        return Simulation(UNKNOWN, *run.discards[0])
    if len(stores := list(islice(_stores(run), _MOST_STORES + 1))) > _MOST_STORES:
        return Simulation(UNKNOWN, f"it makes more than {_MOST_STORES:,} stores, which is too many to list")
    returns = _merged([each for each in run.events if each.kind == "return"], run.launch.wave_size)
    others = [
        (each.kind, _merged([each], run.launch.wave_size)) for each in run.events if each.kind != "return"
    ]
    return Simulation(FINISHED, "", None, returns, others, stores, _registers(run, trial, watcher, given))


class _Watcher:
    def __init__(self) -> None:
        self.written: set[str] = set()
        """Physical registers."""
        self.values: dict[str, tuple[Bits, bool]] = {}
        """Virtual ones and IR's, each with whether it is a scalar register."""

    def __call__(self, at: Instruction, run: Run) -> None:
        if isinstance(run, IrRun) and isinstance(at, IrInstruction) and not run.frame.caller:
            scalars = run.result_of(at) if at.name else ()
            for index, scalar in enumerate(scalars):
                self._keep(f"%{at.name}" + f"[{index}]" * (len(scalars) > 1), scalar, run.exec)
        elif isinstance(run, Waves) and isinstance(at, MachineInstr):
            for operand in at.defs:
                if operand.physical:
                    self.written.update(name for name, _ in operand.registers)
                elif operand.is_virtual and run.frame.depth <= 0:
                    self._keep_register(run, operand)

    def _keep(self, name: str, value: Bits, lanes: Flags) -> None:
        nothing = Bits(value.value, all_ones(ALL_LANES, value.value.dtype))
        self.values[name] = (
            blend(all_ones(lanes, value.value.dtype), value, self.values.get(name, [nothing])[0]),
            False,
        )

    def _keep_register(self, run: Waves, operand: Operand) -> None:
        words = run.read(operand)
        (whole,) = repacked(words, (32,) * len(words), (32 * len(words),))
        name = operand.name + (f".{operand.subregister}" if operand.subregister else "")
        self.values[name] = whole, run.is_scalar(operand)


def _registers(run: Run, trial: Trials, watcher: _Watcher, given: Mapping[str, Any]) -> dict[str, Any]:
    size, found = run.launch.wave_size, dict[str, Any]()
    for slot, values in zip(trial.slots, trial.values, strict=True):
        if slot.name.startswith("%"):
            found[key_of(slot)] = _shown(Bits(values), slot.is_uniform, size)
    found |= {name: _shown(value, is_scalar, size) for name, (value, is_scalar) in watcher.values.items()}
    if not isinstance(run, Waves):
        return found
    # Indexing writes registers that no operand names.
    changed = {
        name
        for name, word in run.registers.items()
        if isinstance(name, str) and name.startswith("$vgpr") and not word.is_undefined.all()
    }
    for name in sorted(
        {*run.launch.registers, *watcher.written, *changed, *["$exec_lo"] * (EXEC in given)} - _UNSTATED,
        key=by_number,
    ):
        if name.startswith(("$exec", "$vcc")) and (size == 64 or name.endswith("_lo")):
            mask = name.rpartition("_")[0]
            halves = [
                run.registers.get(f"{mask}_{half}") or run.junk(mask) for half in ("lo", "hi")[: size // 32]
            ]
            found[mask[1:]] = _shown(repacked(halves, (32,) * len(halves), (size,))[0], True, size)
        elif (word := run.registers.get(name)) and name != "$exec_hi":
            shown = _shown(word, not name.startswith(("$vgpr", "$agpr")), size)
            found[register_name(name)] = (
                int(shown, 16) & 1 if name == "$scc" and isinstance(shown, str) else shown
            )
    return found


def _shown(value: Bits, is_scalar: bool, size: int) -> Lanes | str | None:
    lanes = _lanes(value, np.ones((1, size), bool))
    return lanes[0] if is_scalar else lanes


def _lanes(value: Bits, is_on: Flags) -> Lanes:
    numbers, is_known = np.broadcast_arrays(value.value[0], (is_on & ~value.is_undefined)[0])
    return [hex(number) if known else None for number, known in zip(numbers.tolist(), is_known, strict=True)]


def _merged(events: Sequence[Event], size: int) -> list[Lanes]:
    """Lanes may return in different places."""
    merged: list[Lanes] = []
    for event in events:
        parts = [_lanes(each, np.broadcast_to(event.lanes[:1], (1, size))) for each in event.values]
        merged += [[None] * size for _ in parts[len(merged) :]]
        for whole, part in zip(merged, parts, strict=False):
            whole[:] = [new or old for new, old in zip(part, whole, strict=True)]
    return merged


def _stores(run: Run) -> Iterator[Store]:
    for access, wave, lane, address, value, undefined in run.memory.stores(0):
        space = _SPACES.get(access.space, _SPACES[GLOBAL])
        yield Store(
            space, hex(address), access.size, None if undefined else hex(value), wave, lane, access.at
        )
