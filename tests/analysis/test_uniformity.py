"""Uniformity, on snippets in which the divergent values are those whose names start with `d`."""

import random
import re

import pytest

from amdgpu_ls.analysis.uniformity import Cause, controlling_branches, register_divergence, uniformity
from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from tests.support.snippets import document, ir, mir
from tools.corpus import codegen_tests, files_in
from tools.uniformity import STOPS, compare, compare_file


def context_of(text):
    opened = document(text)
    return opened.context(next(iter(opened.source.functions())))


def shader(body):
    return ir(f"define amdgpu_cs void @f(i1 inreg %u, i1 %d, i32 inreg %n) {{\nentry:\n{body}\n}}")


def kernel(body, size):
    head = "define amdgpu_kernel void @f() !reqd_work_group_size !0"
    return ir(f"{head} {{\n{body}\nret void\n}}\n!0 = !{{{', '.join(f'i32 {n}' for n in size)}}}")


LOOP = shader("""br label %loop
    loop: %i = phi i32 [0, %entry], [%next, %loop]
      %next = add i32 %i, 1
      br i1 %d, label %loop, label %out
    out: %d.after = add i32 %next, 1
      %first = call i32 @llvm.amdgcn.readfirstlane(i32 %next)
      ret void""")
IR_CASES = {
    "loop exit": LOOP,
    "join": shader("""br i1 %d, label %then, label %end
        then: br label %end
        end: %d.picked = phi i32 [0, %entry], [1, %then]
          %same = phi i32 [%n, %entry], [%n, %then]
          %only = phi i32 [poison, %entry], [%n, %then]
          ret void"""),
    "uniform branch under a divergent one": shader("""br i1 %d, label %a, label %end
        a: br i1 %u, label %b, label %c
        b: br label %c
        c: %inner = phi i32 [0, %a], [1, %b]
          br label %end
        end: ret void"""),
    "two latches": shader("""br label %loop
        loop: %d.i = phi i32 [0, %entry], [1, %a], [2, %b]
          %steady = add i32 %n, 1
          br i1 %u, label %a, label %out
        a: br i1 %d, label %loop, label %b
        b: br label %loop
        out: %after = add i32 %steady, 1
          ret void"""),
    "uniform exit under a divergent branch": shader("""br label %loop
        loop: %i = phi i32 [0, %entry], [%next, %latch]
          %next = add i32 %i, 1
          br i1 %d, label %a, label %latch
        a: br i1 %u, label %out, label %latch
        latch: br label %loop
        out: %d.after = add i32 %next, 1
          ret void"""),
    "irreducible": shader("""br i1 %d, label %a, label %b
        a: %d.a = add i32 %n, 1
          br i1 %u, label %b, label %out
        b: br i1 %u, label %a, label %out
        out: %d.out = phi i32 [0, %a], [1, %b]
          ret void"""),
    "memory, calls and assembly": shader("""%global = load i32, ptr addrspace(1) null
        %d.flat = load i32, ptr null
        %d.private = load i32, ptr addrspace(5) null
        %d.atomic = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
        %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 %d)
        %d.both = call {i32, i32} asm "", "=s,=v"()
        %scalar = extractvalue {i32, i32} %d.both, 0
        %d.vector = extractvalue {i32, i32} %d.both, 1
        ret void"""),
    "rows of whole waves": kernel(
        """%d.x = call i32 @llvm.amdgcn.workitem.id.x()
        %y = call i32 @llvm.amdgcn.workitem.id.y()
        %wave = lshr i32 %d.x, 6
        %d.half = lshr i32 %d.x, 5
        %base = and i32 %d.x, -64""",
        (128, 2, 1),
    ),
    "short rows": kernel(
        "%d.y = call i32 @llvm.amdgcn.workitem.id.y()\n%z = call i32 @llvm.amdgcn.workitem.id.z()", (8, 8, 1)
    ),
    "one work-item": kernel("%x = call i32 @llvm.amdgcn.workitem.id.x()", (1, 1, 1)),
}
MIR_CASES = {
    "generic": mir("""
        bb.0:
          %n:_(s32) = COPY $sgpr0
          %d_v:_(s32) = COPY $vgpr0
          %zero:_(s32) = G_CONSTANT i32 0
          %first:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readfirstlane), %d_v
          %d_test:_(s1) = G_ICMP intpred(eq), %d_v, %n
          G_BRCOND %d_test, %bb.2
        bb.1:
        bb.2:
          %d_picked:_(s32) = G_PHI %n, %bb.0, %zero, %bb.1
          S_ENDPGM 0"""),
    "selected": mir("""
        %d_v:vgpr_32 = COPY $vgpr0
        %splat:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
        %d_sum:vgpr_32 = V_ADD_U32_e32 1, %splat, implicit $exec
        %mask:sreg_64 = V_CMP_EQ_U32_e64 0, %d_v, implicit $exec
        %d_bit:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %mask, implicit $exec
        S_ENDPGM 0"""),
}


@pytest.mark.parametrize("name", IR_CASES)
def test_ir_values(name):
    context = context_of(IR_CASES[name])
    values, divergent = context.function.values, uniformity(context).divergent
    assert {name for name in values if values[name] in divergent} == {
        each for each in values if each[0] == "d"
    }


@pytest.mark.parametrize("name", MIR_CASES)
def test_mir_values(name):
    context = context_of(MIR_CASES[name])
    for instruction in context.function.instructions:
        for result in instruction.defs:
            assert bool(register_divergence(context, instruction, result)) == result.name.startswith("%d_")


@pytest.mark.llvm
@pytest.mark.parametrize(
    "name", [name for name in IR_CASES if name != "uniform exit under a divergent branch"]
)
def test_llvm_says_the_same(name):
    """In the case that is left out, LLVM 22 misses that only some of the lanes reach the exit."""
    verdicts = compare(IR_CASES[name], ["-mtriple=amdgcn", "-mcpu=gfx900"], is_machine=False)
    assert verdicts
    assert [each for each in verdicts if each.ours != each.llvms] == []


def test_a_phi_of_two_exits_is_divergent_if_one_exit_is():
    """LLVM 22 calls it uniform, but some lanes can leave by `b` and the rest later by `loop`."""
    context = context_of(
        shader("""br label %loop
        loop: %i = phi i32 [0, %entry], [%next, %b]
          %next = add i32 %i, 1
          %more = icmp ult i32 %i, %n
          br i1 %more, label %b, label %out
        b: br i1 %d, label %out, label %loop
        out: %way = phi i32 [0, %loop], [1, %b]
          ret void""")
    )
    assert uniformity(context).divergent[context.function.values["way"]].cause is Cause.JOIN


def test_the_chain_leads_through_the_branch_to_the_source():
    context = context_of(LOOP)
    fact = uniformity(context).divergent[context.function.values["d.after"]]
    assert [link.cause for link in fact.chain()] == [Cause.LOOP_EXIT, Cause.CONDITION, Cause.SOURCE]
    assert fact.source.at.name == "d"
    assert fact.is_assumed


def test_a_real_source_is_preferred_to_an_assumed_one():
    context = context_of(
        shader("""%id = call i32 @llvm.amdgcn.workitem.id.x()
        %far = add i32 %id, 1
        %both = select i1 %d, i32 %far, i32 0
        ret void""")
    )
    fact = uniformity(context).divergent[context.function.values["both"]]
    assert (fact.source.at.name, fact.is_assumed) == ("id", False)


def test_a_register_with_two_writes_is_divergent_after_ssa():
    context = context_of(
        mir("""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
          %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
          %1:vgpr_32 = COPY %0
        bb.2:
          %2:vgpr_32 = COPY %0""")
    )
    inside, after = (block.instructions[-1] for block in context.function.blocks[1:])
    assert not register_divergence(context, inside, inside.operands[1])
    assert register_divergence(context, after, after.operands[1])


def test_controlling_branches():
    context = context_of(
        shader("""br i1 %d, label %a, label %end
        a: br i1 %u, label %loop, label %end
        loop: br i1 %d, label %loop, label %b
        b: br label %end
        end: ret void""")
    )
    found = {
        block.name: [branch.block.name for branch in controlling_branches(context, block)]
        for block in context.function.blocks
    }
    assert found == {"entry": [], "a": ["entry"], "loop": ["loop", "entry"], "b": ["entry"], "end": []}


def test_a_long_chain_of_early_exits():
    blocks = [f"b{n}: br i1 %d, label %end, label %b{n + 1}" for n in range(1500)]
    ways = ", ".join(f"[{n}, %b{n}]" for n in range(1501))
    body = "\n".join(
        ["br label %b0", *blocks, "b1500: br label %end", f"end: %way = phi i32 {ways}", "ret void"]
    )
    context = context_of(shader(body))
    assert context.function.values["way"] in uniformity(context).divergent


def test_past_the_budget_no_join_is_lost():
    exits = [
        f"b{n}: br i1 %d, label %e{n}, label %b{n + 1}\ne{n}: br i1 %u, label %end, label %other"
        for n in range(200)
    ]
    last = """b200: br label %b0
        other: br i1 %d, label %a, label %b
        a: br label %b
        b: %way = phi i32 [0, %other], [1, %a]
          %same = add i32 %n, 1
          br label %end
        end: ret void"""
    context = context_of(shader("\n".join(["br label %b0", *exits, last])))
    divergent = uniformity(context).divergent
    assert [name for name, value in context.function.values.items() if value in divergent] == ["d", "way"]


def random_function(rng, name):
    """Any control flow. Each block has a phi of constants, and one of its predecessors' own values."""
    last = rng.randint(2, 8)
    targets = {last: []}
    for block in range(last):
        second = rng.randint(1 if rng.random() < 0.4 else block + 1, last)
        both = [rng.randint(block + 1, min(last, block + 2)), second]
        targets[block] = list(dict.fromkeys(both[: 1 + (rng.random() < 0.7)]))
    reached = [0]
    for block in reached:
        reached += [target for target in targets[block] if target not in reached]
    lines = [f"define amdgpu_cs void @{name}(i1 inreg %u, i1 %d) {{"]
    for block in reached:
        lines.append(f"b{block}:")
        if sources := [source for source in reached if block in targets[source]]:
            lines.append(f"%p{block} = phi i32 " + ", ".join(f"[{each}, %b{each}]" for each in sources))
            lines.append(f"%q{block} = phi i32 " + ", ".join(f"[%v{each}, %b{each}]" for each in sources))
        labels = ", ".join(f"label %b{target}" for target in targets[block])
        endings = ["ret void", f"br {labels}", f"br i1 {rng.choice(['%d', '%u', '%u'])}, {labels}"]
        lines += [f"%v{block} = add i32 1, 2", endings[len(targets[block])]]
    return "\n".join([*lines, "}\n"])


@pytest.mark.llvm
def test_random_control_flow_against_llvm():
    rng = random.Random(22)
    functions = {f"f{n}": random_function(rng, f"f{n}") for n in range(300)}
    verdicts = compare("".join(functions.values()), ["-mtriple=amdgcn"], is_machine=False)
    differing = [each for each in verdicts if each.ours != each.llvms]
    assert len(differing) < len(verdicts) / 100
    for each in differing:
        if all(cycle.is_reducible for cycle in cycles_of(context_of(functions[each.function]).function).all):
            assert each.ours, functions[each.function]
            assert re.fullmatch(r"%p\d", each.name), "only a phi of a loop's exits may differ"


@pytest.mark.llvm
@pytest.mark.corpus
@pytest.mark.parametrize("form", ["written", *STOPS])
def test_agreement_with_llvm_over_the_corpus(corpus, sample, form):
    paths = sample(codegen_tests(corpus), 30)
    if form == "written":
        paths = {*sample(files_in(corpus), 200), *files_in(corpus / "Analysis")}
    verdicts = [verdict for path in paths for verdict in compare_file(path, form)]
    differing = [each for each in verdicts if each.ours != each.llvms]
    assert len(differing) < len(verdicts) / 200, differing[:20]
    assert sum(each.llvms for each in differing) < len(verdicts) / 2000, "too many are taken for uniform"
