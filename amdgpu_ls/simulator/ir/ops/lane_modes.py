"""The intrinsics that ask for lanes, drop them, or make waves meet."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, merged
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.lanes import barriers, helpers
from amdgpu_ls.simulator.lanes.widths import widths_of
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, from_words, to_words


@operation(r"llvm\.amdgcn\.((soft|strict\.)?wqm|(strict\.)?wwm)")
def _ask_for_lanes(run: Run, op: Operation, value: Value) -> Value:
    """It acts on what computes its operand."""
    return value


@operation(r"llvm\.amdgcn\.set\.inactive(\.chain\.arg)?")
def _set_inactive(run: Run, op: Operation, active: Value, inactive: Value) -> Value:
    lanes = helpers.active_lanes(run, widths_of(op.program.context))
    return from_words(merged(lanes, to_words(active, op.type), to_words(inactive, op.type)), op.type)


@operation("llvm.amdgcn.kill", "llvm.amdgcn.wqm.demote")
def _kill(run: Run, op: Operation, stays: Value) -> None:
    helpers.kill(run, stays[0], widths_of(op.program.context), is_demote=op.name.endswith("demote"))


@operation("llvm.amdgcn.live.mask", "llvm.amdgcn.ps.live")
def _is_live(run: Run, op: Operation) -> Value:
    """`ps.live` may be moved across a demote."""
    is_open = run.exec & run.launch.lanes & ~run.live if op.name.endswith("ps.live") else None
    return [Bits(run.live.view(np.uint8), None if is_open is None else is_open.view(np.uint8))]


@operation(r"llvm\.amdgcn\.init\.(exec(\.from\.input)?|whole\.wave)", only_ir=True)
def _initialise_exec(run: IrRun, op: Operation, *_: Value) -> Value:
    """It took effect when the function began."""
    if op.instruction is not run.frame.initialiser:
        raise UnsupportedError("exec is initialised twice, or outside the entry block")
    return [Bits(run.launch.lanes.view(np.uint8))][: len(op.type.widths)]


@operation("llvm.amdgcn.endpgm", only_ir=True)
def _end_wave(run: IrRun, op: Operation) -> None:
    others = run.remaining & ~run.exec & run.running[:, None]
    run.undefined_behaviour(others, "some of its lanes end the wave while others are elsewhere")
    run.end(run.exec | others)


@operation(r"llvm\.amdgcn\.s\.barrier(\.wait)?", only_ir=True)
def _wait_at_barrier(run: Run, op: Operation, *number: Value) -> None:
    barriers.wait(run, number[0][0] if number else None)


@operation(r"llvm\.amdgcn\.s\.barrier\.signal(\.isfirst)?")
def _signal_barrier(run: Run, op: Operation, number: Value) -> Value:
    return [barriers.signal(run, number[0])][: len(op.type.widths)]


@operation("llvm.amdgcn.wave.barrier")
def _order_lanes(run: Run, op: Operation) -> None:
    run.memory.fence(run.exec)
