import random

import numpy as np
import pytest

from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.addresses import APERTURES
from amdgpu_ls.simulator.memory.atomics import atomic_named
from amdgpu_ls.simulator.memory.differences import StoreComparison
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.run import Run

ALL = np.ones((2, 32), bool)
LANE = np.arange(32, dtype=np.uint32)[None]
ADD = atomic_named("add")


def new_run():
    return Run(Launch.of_waves(ALL), is_source=True)


def at(address, space=GLOBAL):
    return Pointer(space, Bits(np.atleast_2d(np.asarray(address, np.uint64))))


def as_bytes(words, size):
    planes = np.stack([np.broadcast_to(word.value, ALL.shape) for word in words], axis=2)
    return np.ascontiguousarray(planes).view(np.uint8)[:, :, :size]


@pytest.mark.parametrize(
    ("space", "places", "steps"),
    [
        *((space, 90, [1, 4, 16, 4096]) for space in (GLOBAL, LDS, PRIVATE)),
        pytest.param(PRIVATE, 8, [4, 4, 4, 2], id="stack slots"),
    ],
)
def test_it_agrees_with_a_dictionary_of_bytes(space, places, steps):
    choose, draw = random.Random(space), np.random.default_rng(space)
    memory, untouched, written = new_run().memory, new_run().memory, {}
    for _ in range(100):
        size, step = choose.choice([1, 2, 3, 4, 8, 12, 16]), choose.choice(steps)
        address = np.resize(draw.integers(0, places, choose.choice([1, ALL.size])), ALL.shape) * step
        lanes = draw.random(ALL.shape) < choose.choice([0.2, 2])
        keys = {
            (wave, lane, byte): (wave, lane * (space == PRIVATE), address[wave, lane] + byte)
            for wave, lane in np.argwhere(lanes).tolist()
            for byte in range(size)
        }
        if choose.random() < 0.5:
            words = [Bits(draw.integers(0, 1 << 32, ALL.shape, np.uint32)) for _ in range(-(-size // 4))]
            memory.store(at(address, space), words, size, lanes)
            data = as_bytes(words, size)
            written |= {key: data[place] for place, key in keys.items()}
        else:
            got = as_bytes(memory.load(at(address, space), size, lanes), size)
            first = [untouched.load(at(address + byte, space), 1, lanes)[0].value for byte in range(size)]
            for (wave, lane, byte), key in keys.items():
                assert got[wave, lane, byte] == written.get(key, first[byte][wave, lane])


def test_own_memory_is_undefined_until_it_is_written():
    memory = new_run().memory
    memory.reserve(LDS, 0, 16)
    memory.store(at(1, LDS), [constant(7)], 1, ALL)
    (word,) = memory.load(at(0, LDS), 4, ALL)
    assert (word.undefined == 0xFFFF00FF).all()
    assert memory.load(at(16, LDS), 4, ALL)[0].undefined is None


def test_a_stack_slot_is_undefined_in_the_lanes_that_did_not_write_it():
    memory, odd = new_run().memory, ALL & (LANE % 2 == 1)
    memory.reserve(PRIVATE, 0, 16)
    memory.store(at(4, PRIVATE), [constant(7)], 4, odd)
    assert memory.load(at(4, PRIVATE), 4, odd)[0].undefined is None
    (word,) = memory.load(at(4, PRIVATE), 4, ALL)
    assert (word.is_undefined == ~odd).all()
    assert (word.value[odd] == 7).all()


def test_a_store_with_no_lane_leaves_memory_as_it_was():
    memory = new_run().memory
    (before,) = memory.load(at(0), 4, ALL)
    memory.store(at(0), [constant(7)], 4, ~ALL)
    assert (memory.load(at(0), 4, ALL)[0].value == before.value).all()


def test_presets_lie_under_what_is_written():
    memory = new_run().memory
    memory.preset(64, [constant(0x11223344), Bits(np.array([[5], [6]], np.uint32))])
    memory.store(at(64), [constant(0xAA)], 1, ALL)
    assert [word.value[:, 0].tolist() for word in memory.load(at(64), 8, ALL)] == [[0x112233AA] * 2, [5, 6]]


def test_a_flat_pointer_goes_by_its_aperture_without_the_instruction_s_offset():
    memory = new_run().memory
    memory.store(at(8, LDS), [constant(7)], 4, ALL)
    start = APERTURES[LDS] << 32
    (word,) = memory.load(at([start + 8, start - 4] * 16, FLAT), 4, ALL)
    assert word.value[0, 0] == 7 != word.value[0, 1]
    assert memory.load(at(start - 4, FLAT).plus(12), 4, ALL)[0].value[0, 0] != 7


def test_atomics_take_turns():
    memory = new_run().memory
    memory.store(at(LANE % 2 * 4), [constant(100)], 4, ALL)
    old = memory.update(at(LANE % 2 * 4), ADD, [Bits(LANE)], ALL)
    assert old.value[1, :6].tolist() == [100, 100, 100, 101, 102, 104]
    assert [word.value[0, 0] for word in memory.load(at(0), 8, ALL)] == [340, 356]


def compared(source, compiled):
    runs = new_run(), new_run()
    for run, act in zip(runs, (source, compiled), strict=True):
        act(run.memory)
    return StoreComparison(*runs)


def storing(address, value):
    return lambda memory: memory.store(at(address), [Bits(value)], 4, ALL)


def test_a_wrong_store_and_a_stray_one_are_differences():
    wrong = compared(storing(LANE * 4, LANE), storing(LANE * 4, LANE + (LANE == 3))).difference(1)
    assert wrong[1:] == (True, 1, 3, 12, 3, 0, 4, 0)
    assert not compared(lambda _: None, storing(LANE * 4, LANE)).difference(0).is_from_source
    assert not compared(storing(LANE * 4, LANE), storing(LANE * 4, LANE)).suspects.any()


def test_of_lanes_that_store_to_one_address_any_may_win():
    assert compared(storing(0, LANE), storing(0, LANE[:, ::-1])).difference(0) is None
    assert compared(storing(0, LANE * 0), storing(0, LANE * 0 + 1)).difference(0)


@pytest.mark.parametrize("has_fence", [False, True])
def test_a_load_of_another_lane_s_store_needs_a_fence(has_fence):
    def exchange(memory):
        storing(LANE * 4, LANE)(memory)
        memory.fence(ALL & has_fence)
        memory.load(at((LANE ^ 1) * 4), 4, ALL)

    assert (compared(exchange, exchange).doubt(0) is None) == has_fence


@pytest.mark.parametrize("is_used", [False, True])
def test_sums_are_certain_but_not_what_each_lane_finds(is_used):
    def adding(more):
        return lambda memory: memory.update(at(0), ADD, [constant(more)], ALL, is_used=is_used)

    comparison = compared(adding(1), adding(2))
    assert (comparison.doubt(0) is not None) if is_used else comparison.difference(0)
