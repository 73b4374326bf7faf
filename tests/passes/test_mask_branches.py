"""Random mask arithmetic, run on a model of the scalar unit before the pass and after it."""

import random
import re

import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import CASES
from tests.support.commands import llc
from tests.support.snippets import after_pass, alarms, fixed, mir

LOGIC = {
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "XNOR": lambda a, b: ~(a ^ b),
}
SEEDS = range(80)


def program(seed):
    """Each block computes masks and may skip the next. `S_NOP`s observe what is in SCC and vcc."""
    rng = random.Random(seed)
    bits, cpu = rng.choice([(64, "gfx900"), (32, "gfx1030")])
    vcc, exec_ = ("$vcc", "$exec") if bits == 64 else ("$vcc_lo", "$exec_lo")
    is_virtual = rng.random() < 0.5
    names = [f"%m{n}" if is_virtual else f"$sgpr{n}" + f"_sgpr{n + 1}" * (bits == 64) for n in (4, 6, 8)]
    lines = ["bb.0:", "  S_CMP_LG_U32 1, 0, implicit-def $scc"]
    for number, name in enumerate([*names, vcc]):
        result = name + f":sreg_{bits}" * name.startswith("%")
        lines.append(f"  {result} = V_CMP_LT_U32_e64 $vgpr0, {number}, implicit $exec")
    for block in range(1, 4):
        lines.append(f"bb.{block}:")
        if rng.random() < 0.3:
            lines += [f"  S_NOP 0, implicit {rng.choice([vcc, '$scc'])}"]
        for _ in range(rng.randint(1, 3)):
            a, b = rng.choice(names), rng.choice([*names, exec_, "-1"])
            result, logic = rng.choice(names), rng.choice(list(LOGIC))
            lines.append(f"  {result} = S_{logic}_B{bits} {a}, {b}, implicit-def $scc")
        tail = [f"  {vcc} = COPY {rng.choice(names)}", "  S_CMP_LG_U32 $sgpr0, 0, implicit-def $scc"]
        lines += rng.sample(tail, 2)
        lines.append(
            f"  S_CBRANCH_VCC{rng.choice(['Z', 'NZ'])} %bb.{block + 2}, implicit $vcc ; note {block}"
        )
    lines += ["bb.4:", "  S_NOP 0", "bb.5:", f"  S_NOP 0, implicit {names[0]}", "  S_ENDPGM 0"]
    return mir("\n".join(lines), f"-mcpu={cpu} -run-pass=none")


def run(text, seed, *, masks_branches):
    """The blocks taken and the values observed. A branch ignores lanes that are off if `masks_branches`."""
    rng, full = random.Random(seed), (1 << (64 if "gfx900" in text else 32)) - 1
    on = rng.choice([1, 3, 6])
    values, trace, skip_to = {"$exec": on, "$sgpr0": seed % 2}, [], None
    for line in text.partition("body: |\n")[2].replace("_lo", "").splitlines()[:-1]:
        words = re.sub(r";.*|:sreg_\d+|dead |implicit(-def)?|,|_term", " ", line).split()
        if words[0].startswith("bb."):
            skip_to = None if f"%{words[0]}" == f"{skip_to}:" else skip_to
            trace += [] if skip_to else words
        if skip_to or words[0].startswith("bb."):
            continue
        result, (opcode, *operands) = (words[0], words[2:]) if "=" in words else (None, words)
        read = [values.get(each, int(each) & full if each.lstrip("-").isdigit() else 0) for each in operands]
        kind = opcode.split("_")[1] if "_" in opcode else opcode
        if opcode.startswith("V_CMP"):
            values[result] = rng.getrandbits(3) & on
        elif kind in LOGIC:
            values[result] = LOGIC[kind](*read[:2]) & full
            values["$scc"] = int(values[result] != 0)
        elif kind in ("COPY", "CSELECT"):
            values[result] = read[kind == "CSELECT" and not values["$scc"]]
        elif kind == "CMP":
            values["$scc"] = int(read[0] != read[1])
        elif kind == "NOP":
            trace += read[1:]
        elif kind == "CBRANCH":
            tested = read[1] & on if masks_branches else read[1]
            skip_to = operands[0] if bool(tested) == opcode.endswith(("NZ", "1")) else None
    return trace


@pytest.fixture(scope="module")
def results():
    return [(program(seed), after_pass("mask-branches", program(seed))) for seed in SEEDS]


def test_only_lanes_that_are_on_decide_and_nothing_else_changes(results):
    finished = [(before, after) for before, after in results if not alarms(after)]
    assert sum(before != after for before, after in finished) > len(SEEDS) // 3
    for before, after in finished:
        assert re.findall("; note .", before) == re.findall("; note .", after)
        for seed in range(12):
            assert run(after, seed, masks_branches=False) == run(before, seed, masks_branches=True), after


def test_leaves_nothing_that_it_could_fix(results):
    for _, after in results:
        assert not any(found.fix for found in alarms(after))
        assert after_pass("mask-branches", after) == after


@pytest.mark.llvm
def test_llvm_accepts_the_results(results):
    assert_llvm_accepts_all(after for _, after in results)


@pytest.mark.llvm
@pytest.mark.parametrize("flag", ["-start-after=virtregrewriter", "-run-pass=none"])
def test_no_virtual_sgpr_is_added_once_sgprs_are_allocated(flag):
    text = (
        (CASES / "defaults" / "between-allocators.mir")
        .read_text()
        .replace("-start-after=virtregrewriter", flag)
    )
    after = after_pass("mask-branches", text)
    assert after == fixed(text, "missing-exec-mask") != text
    result = llc(after, "-start-after=virtregrewriter", "-verify-machineinstrs")
    assert "s_and_b64 s[4:5], exec, vcc" in result.stdout, result.stderr


def test_no_and_is_put_below_a_branch():
    body = """
        bb.0:
          $vcc = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec
          $vcc = S_NOT_B64 $vcc, implicit-def $scc
          S_CBRANCH_SCC1 %bb.2, implicit $scc
          S_CBRANCH_VCCNZ %bb.2, implicit $vcc
        bb.1:
        bb.2:
          S_ENDPGM 0"""
    after = after_pass("mask-branches", mir(body))
    assert after.index("S_AND_B64") < after.index("S_CBRANCH_SCC1")


@pytest.mark.llvm
def test_scc_that_is_listed_but_never_read_is_not_saved():
    body = """
        bb.0:
          liveins: $vgpr0
          $vcc = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec
          $vcc = S_NOT_B64 $vcc, implicit-def $scc
          S_CBRANCH_VCCNZ %bb.2, implicit $vcc
        bb.1:
          liveins: $scc
        bb.2:
          S_ENDPGM 0"""
    after = after_pass("mask-branches", mir(body, fields="tracksRegLiveness: true"))
    assert "$vcc = S_AND_B64 $exec, $vcc, implicit-def $scc\n    S_CBRANCH" in after
    assert_llvm_accepts_all([after])
