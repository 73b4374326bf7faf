"""llc 22 as the oracle: on random programs, and on the faults that its own output has."""

import random
import re

import pytest

from amdgpu_ls.text.buffer import edited
from tests.rules.test_missing_wait import LDS_STORE, STORE, export, flat_load, lds_load, load, use, write
from tests.support.cases import MISCOMPILES
from tests.support.commands import llc, target_flags
from tests.support.llvms import installed
from tests.support.snippets import document, ir, unmarked
from tools.corpus import run_uncached

pytestmark = pytest.mark.llvm
PROCESSORS = ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"]


def missing_waits(text):
    return [found for found in document(text).diagnostics() if found.code == "missing-wait"]


def as_late(source, output):
    return f"# RUN: llc {' '.join(target_flags(source))} -start-after=si-insert-waitcnts %s\n{output}"


def random_body(chance, cpu, blocks):
    kinds = [load, load, flat_load, lds_load, use, write, lambda _: STORE, lambda _: LDS_STORE]
    kinds += [
        lambda n: f"$sgpr{n} = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0",
        lambda n: f"$sgpr9 = S_MOV_B32 $sgpr{n}",
    ]
    if cpu not in ("gfx90a", "gfx942"):
        kinds.append(lambda n: export(chance.choice([0, 12]), n))
    kinds = chance.sample(kinds, 5)
    for number in range(blocks):
        yield f"  bb.{number}:"
        yield from ("    " + chance.choice(kinds)(chance.randrange(2, 8)) for _ in range(12 // blocks))
        if number < blocks - 1:
            yield f"    S_CBRANCH_SCC1 %bb.{chance.randrange(1, blocks)}, implicit undef $scc"
    yield "    S_ENDPGM 0"


def random_file(cpu, blocks):
    chance = random.Random(cpu)
    head = "---\nname: f{}\nmachineFunctionInfo: {{isEntryFunction: true}}\nbody: |\n"
    functions = (head.format(n) + "\n".join(random_body(chance, cpu, blocks)) + "\n...\n" for n in range(20))
    return f"# RUN: llc -mtriple=amdgcn -mcpu={cpu} -start-after=si-insert-waitcnts %s\n" + "".join(functions)


def with_llcs_waits(text):
    result = llc(text, "-run-pass=si-insert-waitcnts")
    assert result.returncode == 0, result.stderr[-2000:]
    return as_late(text, result.stdout)


def with_our_waits(text):
    return edited(text, sorted(edit for found in missing_waits(text) for edit in found.fix_edits()))


def instructions(text):
    return re.findall(r"^ +(S_WAIT.*|(?:\$\w+ = )?[A-Z]+_\w+)", text, re.MULTILINE)


@pytest.mark.parametrize("cpu", PROCESSORS)
def test_in_straight_code_the_fixes_are_llcs_own_waits(cpu):
    bare = random_file(cpu, blocks=1)
    assert instructions(with_our_waits(bare)) == instructions(with_llcs_waits(bare))


@pytest.mark.parametrize("cpu", PROCESSORS)
def test_with_loops_both_llcs_waits_and_the_fixes_are_enough(cpu):
    bare = random_file(cpu, blocks=4)
    assert len(missing_waits(bare)) > 10
    assert not missing_waits(with_llcs_waits(bare))
    assert not missing_waits(with_our_waits(bare))


@pytest.mark.parametrize("cpu", ["gfx1200", "gfx1250"])
@pytest.mark.parametrize("program", [installed(24)])
def test_in_expert_mode_both_llvm_24s_waits_and_the_fixes_are_enough(program, cpu):
    bare = random_file(cpu, blocks=4).replace("$vgpr9", "$vgpr2").replace("$vgpr20", "$vgpr3")
    flags = [*target_flags(bare), "-run-pass=si-insert-waitcnts", "-amdgpu-expert-scheduling-mode"]
    expert = as_late(bare, run_uncached([program, "-x=mir", *flags, "-o=-"], bare).output)
    assert not missing_waits(expert)
    stripped = re.sub(r" +S_WAITCNT_DEPCTR.*\n", "", expert)
    assert len(missing_waits(stripped)) > 10
    assert not missing_waits(with_our_waits(stripped))


def in_final_mir(source):
    return missing_waits(as_late(source, llc(source, "-stop-after=stack-frame-layout").stdout))


def test_llc_drops_a_fences_wait_at_a_loop_header():
    (found,) = in_final_mir(unmarked((MISCOMPILES / "barrier-loop-wait.ll").read_text()))
    assert "barrier before an earlier LDS store" in found.message
    assert not in_final_mir((MISCOMPILES / "barrier-loop-wait.ok.ll").read_text())


PUBLISH = """
    define void @publish(ptr addrspace(1) %data, ptr addrspace(1) %flag) {{
      {}
      store atomic i32 1, ptr addrspace(1) %flag release, align 4
      ret void
    }}"""


@pytest.mark.parametrize(("cpu", "count"), [("gfx90a", 1), ("gfx942", 1), ("gfx1200", 0)])
def test_llc_drops_the_wait_for_a_write_back(cpu, count):
    """It does not count `BUFFER_WBL2`, so once the store has finished it deletes the release's wait."""
    found = in_final_mir(ir(PUBLISH.format("store volatile i32 7, ptr addrspace(1) %data"), f"-mcpu={cpu}"))
    assert [each.severity for each in found] == ["warning"] * count
    assert all("cache write-back" in each.message for each in found)


def test_a_write_back_with_no_write_in_sight_still_publishes_the_callers():
    assert [each.severity for each in in_final_mir(ir(PUBLISH.format(""), "-mcpu=gfx942"))] == ["warning"]


BARRIER = "call void @llvm.amdgcn.s.barrier()"
SIGNALS = [
    f"fence SCOPE release\n{BARRIER}",
    f"fence SCOPE release, !mmra !0\n{BARRIER}",
    "fence SCOPE release\nstore atomic i32 1, ptr addrspace(1) %flag SCOPE monotonic, align 4",
    "store atomic i32 1, ptr addrspace(1) %flag SCOPE release, align 4",
    "atomicrmw xchg ptr addrspace(3) %near, i32 1 SCOPE acq_rel",
    "atomicrmw xchg ptr %any, i32 1 SCOPE seq_cst",
    "%a = load atomic i32, ptr addrspace(1) %flag SCOPE monotonic, align 4\nfence SCOPE acquire",
    "%a = load atomic i32, ptr %any monotonic, align 4\natomicrmw xchg ptr addrspace(1) %flag, i32 1 SCOPE acquire",
]
SCOPES = ["", "one-as", "agent", "workgroup", "workgroup-one-as", "wavefront"]


def synchronising_kernels():
    kernel = """
        define amdgpu_kernel void @k{}(ptr addrspace(1) %data, ptr addrspace(3) %lds, ptr addrspace(1) %flag,
                                       ptr addrspace(3) %near, ptr %any) {{
          store i32 7, ptr addrspace(1) %data
          store i32 7, ptr addrspace(3) %lds
          {}
          ret void
        }}"""
    bodies = (signal.replace("SCOPE", f'syncscope("{scope}")') for signal in SIGNALS for scope in SCOPES)
    kernels = "".join(kernel.format(number, body) for number, body in enumerate(bodies))
    return kernels + '\n!0 = !{!"amdgpu-synchronize-as", !"local"}'


@pytest.mark.parametrize("cpu", ["gfx900", "gfx942 -mattr=+tgsplit", "gfx1030", "gfx1200 -mattr=+cumode"])
def test_llcs_waits_for_each_scope_are_enough(cpu):
    assert not in_final_mir(ir(synchronising_kernels(), f"-mcpu={cpu}"))
