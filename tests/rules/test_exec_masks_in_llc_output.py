"""llc seldom needs the mask in its own tests, so these programs branch on logic over uniform float compares."""

import random

import pytest

from tests.support.commands import llc
from tests.support.snippets import after_pass, alarms, ir
from tools.corpus import opened
from tools.faults.exec_masks import drop_mask

pytestmark = pytest.mark.llvm


def program(number, rng):
    lines, conditions = ["b0:"], []
    for block in range(3):
        for step in range(4):
            name = f"%c{block}.{step}"
            a, b = (rng.choice(conditions or ["true"]) for _ in range(2))
            if step < 2:
                lines += [
                    f"{name}.x = fmul float %x, {block + step + 2}.0",
                    f"{name} = fcmp olt float {name}.x, %y",
                ]
            else:
                lines.append(
                    f"{name} = {rng.choice(['and', 'or', 'xor', 'icmp eq', 'icmp ule'])} i1 {a}, {b}"
                )
            conditions.append(name)
        lines += [
            f"br i1 {conditions[-1]}, label %then{block}, label %b{block + 1}",
            f"then{block}:",
            f"store volatile i32 {block}, ptr addrspace(1) %p",
            f"br label %b{block + 1}",
            f"b{block + 1}:",
        ]
    head = f"define amdgpu_cs void @f{number}(float inreg %x, float inreg %y, ptr addrspace(1) %p) {{"
    return "\n".join([head, *lines, "ret void", "}"])


def compiled(flags, count):
    rng = random.Random(flags)
    source = ir("\n".join(program(number, rng) for number in range(count)), flags)
    output = llc(source, *flags.split(), "-stop-after=stack-frame-layout").stdout
    return f"# RUN: llc -mtriple=amdgcn {flags} -start-after=branch-relaxation %s\n{output}"


@pytest.mark.parametrize("flags", ["-mcpu=gfx900", "-mcpu=gfx1030", "-mcpu=gfx1100 -global-isel"])
def test_each_needed_mask_is_reported_when_dropped(flags):
    text = compiled(flags, 3)
    assert not alarms(text)
    faults = list(drop_mask(opened(text), random.Random(0)))
    assert faults
    for fault in faults:
        assert {found.code for found in alarms(fault.text)} == {"missing-exec-mask"}, fault.description
    assert not alarms(after_pass("mask-branches", faults[0].text))
