import pickle

import pytest

from amdgpu_ls.isa.occupancy import capacity_of
from amdgpu_ls.isa.processors import processor, processor_names
from amdgpu_ls.isa.target import cpu_of_arch, make_target


def test_processors_include_aliases_and_families():
    assert len(processor_names()) == 73 + 8 + 2  # those that LLVM 24 added, and gfx940 and gfx941
    assert (processor("fiji").canonical_name, processor("fiji").version) == ("gfx803", (8, 0, 3))
    assert processor("gfx9-generic").generation == 9
    assert processor("gfx90a").version == (9, 0, 10)
    assert processor("gfx9000") is None


@pytest.mark.parametrize(
    ("cpu", "mattr", "size"),
    [
        ("gfx900", "", 64),
        ("gfx1010", "", 32),
        ("gfx1100", "+wavefrontsize64", 64),
        ("gfx1100", "-wavefrontsize32,+wavefrontsize64", 64),
        ("gfx1100", "-wavefrontsize32", 32),
        ("gfx1100", "+wavefrontsize64,-wavefrontsize64", 32),
        (None, "", None),
        (None, "+wavefrontsize32", 32),
        ("gfx9999", "", None),
    ],
)
def test_wave_size(cpu, mattr, size):
    target = make_target("amdgcn", cpu, mattr)
    assert target.wave_size == size
    assert (target.has("wavefrontsize32"), target.has("wavefrontsize64")) == (size == 32, size == 64)


def test_features_follow_implications_both_ways():
    assert make_target("amdgcn", None, "+gfx9").has("dpp")
    without = make_target("amdgcn", "gfx900", "-dpp")
    assert not without.has("dpp")
    assert not without.has("gfx9")
    assert without.has("sdwa")


@pytest.mark.parametrize(
    ("cpu", "mattr", "xnack"),
    [
        ("gfx90a", "", "any"),
        ("gfx90a", "+xnack", "on"),
        ("gfx90a", "-xnack", "off"),
        ("gfx1100", "+xnack", "off"),
    ],
)
def test_xnack(cpu, mattr, xnack):
    assert make_target("amdgcn", cpu, mattr).xnack == xnack


@pytest.mark.parametrize(
    ("arch", "cpu"),
    [
        ("amdgpu9.42", "gfx942"),
        ("amdgpu9.0a", "gfx90a"),
        ("amdgpu12.00", "gfx1200"),
        ("amdgpu9", "gfx9-generic"),
        ("amdgpu9.5", "gfx9-4-generic"),
        ("amdgpu10", "gfx10-1-generic"),
        ("amdgpu10.3", "gfx10-3-generic"),
        ("amdgpu", None),
        ("amdgcn", None),
    ],
)
def test_newer_triples_name_the_processor(arch, cpu):
    assert cpu_of_arch(arch) == cpu
    assert make_target(arch, None) == make_target("amdgcn", cpu)


def test_other_architectures_have_no_processor():
    target = make_target("x86_64", "generic", "+wavefrontsize32")
    assert (target.is_amdgcn, target.processor, target.wave_size) == (False, None, None)


def test_the_newest_target_sorts_last():
    oldest_first = [
        make_target("r600", "cypress"),
        *(make_target("amdgcn", c) for c in (None, "fiji", "gfx90a", "gfx942", "gfx1010")),
    ]
    shuffled = oldest_first[3:] + oldest_first[:3]
    assert sorted(shuffled, key=lambda target: target.newness) == oldest_first


def test_a_target_survives_pickling():
    target = make_target("amdgcn", "gfx1100", "+wavefrontsize64")
    assert pickle.loads(pickle.dumps(target)) is target


def test_a_half_typed_size_of_lds_is_passed_over():
    assert capacity_of(make_target("amdgcn", "gfx900", "+localmemorysize")).lds == 65536
