"""Faults put into llc's own MIR at each stage. Whatever a fix or a pass makes of them, llc compiles onward."""

import random
import re
from collections import Counter

import pytest

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.passes.registry import built_in_passes
from amdgpu_ls.rules.finding import Safety
from amdgpu_ls.text.buffer import edited
from tests.support.commands import cli
from tests.support.snippets import after_pass, alarms
from tools.corpus import readable, run
from tools.programs import function, module

pytestmark = [pytest.mark.corpus, pytest.mark.llvm]

STOPS = "finalize-isel phi-node-elimination machine-scheduler virtregrewriter virtregrewriter,2 prologepilog branch-relaxation"
TARGETS = {"-mcpu=gfx900": 64, "-mcpu=gfx1030": 32, "-mcpu=gfx1100 -mattr=+wavefrontsize64": 64}
STRAY_LANES = "{vcc} = V_CMP_EQ_U32_e64 0, undef $vgpr0, implicit $exec\n{vcc} = S_NOT_B{bits} {vcc}, implicit-def $scc\n"
# What a line holds, and what it becomes.
FAULTS = [
    (r"S_CBRANCH_VCC.*", "{vcc} = S_NOT_B{bits} {vcc}, implicit-def dead $scc\n\\g<0>"),
    (r"S_CBRANCH_SCC\d (\S+),.*", STRAY_LANES + "S_CBRANCH_VCCNZ \\1, implicit $vcc"),
    (r"S_CBRANCH_SCC\d (\S+),.*", STRAY_LANES + "S_CBRANCH_SCC1 \\1, implicit $scc\nS_CBRANCH_VCCZ \\1, implicit $vcc"),
    (r".*implicit (killed )?\$scc", 'INLINEASM &"s_cmp_eq_u32 0, 0", 1\n\\g<0>'),
    (r"S_(WAIT|NOP).*", ""),
    (r"S_CBRANCH.*", "\\g<0>\nS_WAITCNT 0"),
    (r"\$exec(_lo)? = S_OR_B.*", "dead $vgpr9 = V_MOV_B32_e32 0, implicit $exec\n\\g<0>"),
    (r"\$exec(_lo)? = S_AND_B.*", ""),
    (r".* = (COPY|S_MOV_B\d+) \$exec.*", "\\g<0>\n{exec} = S_MOV_B{bits} -1"),
    (r"(.* = V_.*), implicit \$exec", "\\1"),
    (r"(.*) = S_MOV_B32 0", "\\1 = S_MOV_B32 $exec_hi"),
]  # fmt: skip


def llc(text, target, *flags):
    return run(["llc-22", "-mtriple=amdgcn-amd-amdpal", *target.split(), *flags, "-o=-"], text)


def shader_at(stop, target):
    """The first with a sample and a uniform branch that llc itself can go on from."""
    run_line = f"# RUN: llc -mtriple=amdgcn-amd-amdpal {target} -start-after={stop} %s -o -\n"
    chosen = make_target("amdgcn", *re.findall(r"=(\S+)", target))
    for seed in range(1000):
        source = module([function("shaders", f"{stop} {target} {seed}", chosen)])
        if (
            "image.sample" in source
            and re.search(r"icmp ult i32 %a\d+, 64", source)
            and source.count("\n") < 80
        ):
            output = readable(llc(source, target, f"-stop-after={stop}").output)
            text = run_line + re.sub(r" +scavengeFI.*\n", "", output)
            if "IMAGE_SAMPLE" in text and onward(text, stop, target).status == 0:
                return text
    raise AssertionError("llc goes on from none")


def onward(text, stop, target):
    return llc(text, target, "-x=mir", f"-start-after={stop}", "-verify-machineinstrs")


def with_faults(text, bits, rng):
    head, body = text.split("\nbody:")
    half = "_lo" * (bits == 32)
    for pattern, template in FAULTS:
        if places := list(re.finditer(rf"(?<=^    ){pattern}$", body, re.MULTILINE)):
            at = rng.choice(places)
            new = at.expand(template.format(vcc=f"$vcc{half}", exec=f"$exec{half}", bits=bits))
            yield f"{head}\nbody:{body[: at.start()]}" + new.replace("\n", "\n    ") + body[at.end() :]


def results(text):
    """Each with the code that it mends, or the name of its pass."""
    found = {each.code: each for each in alarms(text) if each.fix and each.fix.safety is not Safety.GUESS}
    for code, each in found.items():
        yield code, edited(text, each.fix_edits())
    for name in built_in_passes().keys() - {"whole-quad-mode"}:
        if (after := after_pass(name, text)) != text:
            yield name, after


@pytest.mark.parametrize("stop", STOPS.split())
def test_llc_goes_on_from_each_fix_and_pass(stop):
    tried = Counter()
    for target, bits in TARGETS.items():
        for text in with_faults(shader_at(stop, target), bits, random.Random(stop)):
            for name, after in results(text):
                tried[name] += 1
                outcome = onward(after, stop, target)
                # Some faults break the code in a further way, which no fix is for.
                if name in ("operand", "wait-in-terminators") or not onward(text, stop, target).status:
                    assert outcome.status == 0, f"{name}: {outcome.errors[-2000:]}\n{after}"
    assert len(tried) >= 3, tried


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("stop", ["finalize-isel", "phi-node-elimination"])
def test_llc_goes_on_from_whole_quad_mode(stop, target):
    text = shader_at(stop, target)
    theirs, ours = (
        cli("run", *passes, "--assembly", "-", stdin=text) for passes in ([], ["--pass=whole-quad-mode"])
    )
    assert ours.exit_code == 0, ours.stderr
    assert ours.stdout.count("s_wqm") == theirs.stdout.count("s_wqm") > 0
