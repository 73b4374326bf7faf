"""What a simulated vector instruction costs, against the least that NumPy could do for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import process_time

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.execution import call
from amdgpu_ls.simulator.machine.waves import Waves
from benchmarks.plan import Plan, Row
from tools.corpus import assembly_functions

_SHAPE = (64, 64)
_MIXES = {
    "`v_add_u32`": ["v_add_u32 {}, {}, {}"],
    "integer mix": [
        *(
            "v_add_u32 {}, {}, {}",
            "v_xor_b32 {}, {}, {}",
            "v_lshlrev_b32 {}, 3, {}",
            "v_mul_lo_u32 {}, {}, {}",
        ),
        *(
            "v_cmp_lt_u32 vcc, {}, {}",
            "v_cndmask_b32 {}, {}, {}, vcc",
            "v_mov_b32 {}, {}",
            "v_add3_u32 {}, {}, {}, 1",
        ),
    ],
    "float mix": [
        "v_add_f32 {}, {}, {}",
        "v_mul_f32 {}, {}, {}",
        "v_fmac_f32 {}, {}, {}",
        "v_max_f32 {}, {}, {}",
    ],
}


def instruction(plan: Plan) -> Iterator[Row]:
    """On 64 waves of 64 lanes, of which a random half are on. The baseline is NumPy's add with that mask."""
    random, count = np.random.default_rng(0), plan.count(2000, least=16)
    lanes = random.random(_SHAPE) < 0.5
    words = [random.random(_SHAPE, np.float32).view(np.uint32) for _ in range(8)]
    launch = replace(
        Launch.of_waves(lanes), registers={f"$vgpr{n}": Bits(each) for n, each in enumerate(words)}
    )
    total = words[0].copy()

    def adds() -> None:
        for _ in range(count):
            np.add(words[1], words[2], out=total, where=lanes)

    for title, mix in _MIXES.items():
        # The sources are never written, so that floats stay ordinary.
        lines = (
            mix[n % len(mix)].format(f"v{n % 4}", *(f"v{each}" for each in random.integers(4, 8, 2)))
            for n in range(count)
        )
        (function,) = assembly_functions("\n".join(("f:", *lines)), "gfx942")

        baseline, result = (
            1e6 * _least(work) / count for work in (adds, partial(_simulate, launch, function))
        )
        yield Row("a vector instruction on 64 waves", title, result, "µs", baseline, 3 * baseline)


def _simulate(launch: Launch, function: MachineFunction) -> None:
    waves = Waves(launch, is_source=True)
    call(waves, function, waves.is_alive)


def _least(work: Callable[[], None]) -> float:
    times = []
    for _ in range(7):
        start = process_time()
        work()
        times.append(process_time() - start)
    return min(times)
