import re
import subprocess
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amdgpu_ls.machine.function import branch_targets
from tools.corpus import assembly_functions, opened, run


def read(text, cpu=None):
    return assembly_functions(dedent(text), cpu)


def edges(function):
    return {block.name: [each.name for each in block.successors] for block in function.blocks}


def text_at(function, span):
    return function.lines[span.line][span.column : span.end_column]


def llc(ir, *flags):
    status, output, errors = run(["llc-22", "-mtriple=amdgcn-amd-amdhsa", *flags, "-o=-"], ir)
    assert not status, errors
    return output


BY_HAND = """
    .amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"
    .set base, 4
    main:
      s_mov_b32 s[base + 1], base * 2  ; the count
    loop: s_add_i32 s5, s5, -1
      s_cbranch_scc1 loop
      s_cbranch_vccz done
      s_branch 1f
    1:
      v_add_f32 v0, -v1, /* why not */ s2
    done:
      s_endpgm
      .fill 8, 4, 0
    helper:
      s_setpc_b64 s[30:31]
    .rodata
    table: .long 1
"""


def test_labels_and_branches_make_functions_blocks_and_edges():
    main, helper = read(BY_HAND)
    assert (main.target.cpu, main.target.xnack, main.problems) == ("gfx90a", "off", [])
    assert edges(main) == {"main": ["loop"], "loop": ["loop", "done", "bb.2"], "bb.2": ["done"], "done": []}
    assert branch_targets(main.blocks[1].instructions[-1]) == ["bb.2"]
    assert [each.spelling for each in main.instructions[0].operands] == ["$sgpr5", "8"]
    assert helper.instructions[0].opcode.is_return
    assert helper.is_entry_function is False


def test_a_return_below_a_loop_is_no_long_branch_to_it():
    (function,) = read("f:\n.L1:\ns_cbranch_scc1 .L1\ns_nop 0\ns_setpc_b64 s[30:31]", "gfx900")
    assert function.instructions[-1].opcode.is_return
    assert function.blocks[-1].successors == []


def test_the_source_map_leads_back_to_the_text():
    main = read(BY_HAND)[0]
    add = main.blocks[2].instructions[0]
    spans = [add.name_span, add.operand_span(2), add.operand_span(4), main.instructions[1].span, main.span]
    assert [text_at(main, span) for span in spans] == [
        "v_add_f32",
        "-v1",
        "s2",
        "s_add_i32 s5, s5, -1",
        "main",
    ]


@pytest.mark.parametrize(
    ("code", "marked", "message"),
    [
        ("s_mov_b32 s0, v0", "v0", "expected a 32-bit SGPR"),
        (".long 0xbf800000", ".long 0xbf800000", "is not read"),
        (".macro twice\ns_nop 0\n.endm\ntwice", "twice", "is not expanded"),
        (".rept 2\ns_nop 0\n.endr", "s_nop 0", "how often"),
        ("s_cbranch_scc1 nowhere", "nowhere", "there is no label `nowhere`"),
        ("s_cbranch_scc1 7", "s_cbranch_scc1 7", "does not branch to a line of this function"),
    ],
)
def test_what_is_not_known_is_a_problem_of_its_block(code, marked, message):
    (function,) = read(f"f:\ns_nop 1\n{code}\ns_endpgm", "gfx900")
    (problem,) = function.problems + function.gaps
    assert text_at(function, problem.span) == marked
    assert message in problem.message
    assert function.opaque_blocks == {function.instruction_at(problem.span.line).block}


def test_masks_tell_the_wave_size_of_code_with_no_descriptor():
    assert read("v_cmp_eq_u32 vcc, v0, v1", "gfx1100")[0].target.wave_size == 64
    assert read("v_cmp_eq_u32 vcc_lo, v0, v1", "gfx1100")[0].target.wave_size == 32


def test_high_vgprs_follow_the_bank_setting():
    code = "s_set_vgpr_msb 0x41\nv_fmac_f32 v2, v0, v1\ns_set_vgpr_msb 0x4100\nv_mov_b32 v2, v0"
    _, high, _, low = read(code, "gfx1250")[0].instructions
    assert [each.name for each in high.explicit] == ["$vgpr258", "$vgpr256", "$vgpr1", "$vgpr258"]
    assert [each.name for each in low.explicit] == ["$vgpr2", "$vgpr0"]


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(0, len(BY_HAND)), st.integers(0, 30), st.sampled_from('\n:.",(*/')), max_size=4
    )
)
def test_a_damaged_file_never_raises(edits):
    text = BY_HAND
    for start, length, noise in edits:
        text = text[:start] + noise + text[start + length :]
    for function in read(text):
        assert all(text_at(function, each.span) for each in function.instructions)


KERNEL = """
@lds = addrspace(3) global [8 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %n) #0 !reqd_work_group_size !0 {
entry:
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %d = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  br label %loop
loop:
  %i = phi i32 [%y, %entry], [%next, %loop]
  store volatile i32 %i, ptr addrspace(3) @lds
  store volatile ptr addrspace(4) %d, ptr addrspace(1) %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 99
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign" }
!0 = !{i32 64, i32 2, i32 1}
"""


@pytest.mark.llvm
@pytest.mark.parametrize("flags", [["-mcpu=gfx900"], ["-mcpu=gfx1100", "-mattr=+wavefrontsize64"]])
def test_a_kernel_states_what_llc_gave_it(flags):
    (function,) = read(llc(KERNEL, *flags))
    kernel, mir = function.kernel, llc(KERNEL, *flags, "-stop-after=finalize-isel")
    placed = {
        name.lower(): registers for name, registers in re.findall(r"(\w+): +\{ reg: '\$(sgpr\w+)' \}", mir)
    }
    ours = {
        name.replace("_", ""): "_".join(unit[1:] for unit, _ in registers)
        for name, registers in {**kernel.user_sgprs, **kernel.system_sgprs}.items()
    }
    assert {"dispatchptr", "kernargsegmentptr", "workgroupidy"} <= ours.keys()
    assert ours.items() <= placed.items()
    assert (function.wave_size, kernel.lds_bytes, kernel.scratch_bytes) == (64, 32, 0)
    assert kernel.float_mode == (0, 0, 0, 3, True, True, False)
    assert kernel.arguments[:2] == (
        (0, 8, "global_buffer", "out", "global", False),
        (8, 2, "by_value", "n", "", False),
    )
    assert kernel.required_workgroup_size == (64, 2, 1)


@pytest.mark.llvm
@pytest.mark.parametrize("cpu", ["gfx900", "gfx1200", "gfx1250"])
def test_a_long_branch_is_an_edge(cpu):
    long_loop = KERNEL.replace(
        "  %next =", "  store volatile i32 %i, ptr addrspace(3) @lds\n" * 20 + "  %next ="
    )
    (function,) = read(llc(long_loop, f"-mcpu={cpu}", "-amdgpu-s-branch-bits=6"))
    (jump,) = [each for each in function.instructions if each.opcode.is_indirect_branch]
    assert ".LBB0_1" in edges(function)[jump.block.name]
    assert function.blocks[-1].name == ".LBB0_2"


def test_a_return_below_a_loop_is_no_long_branch():
    lines = "f:\n.L1:\n  s_cbranch_execnz .L1\n  s_setpc_b64 s[30:31]\n"
    (function,) = read(f'.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n{lines}')
    assert function.instructions[-1].name == "S_SETPC_B64_return"


@pytest.mark.llvm
@pytest.mark.parametrize("flags", [[], ["--symbolize-operands"]])
def test_a_listing_gives_the_code_of_its_source(tmp_path, flags):
    source, built = llc(KERNEL, "-mcpu=gfx1100"), tmp_path / "k.o"
    assemble = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", "-o", built]
    subprocess.run(assemble, input=source, text=True, check=True)
    listing = subprocess.run(
        ["llvm-objdump-22", "-d", *flags, built], capture_output=True, text=True, check=True
    )
    (listed,), (original,) = read(listing.stdout, "gfx1100"), read(source)

    def shape(function):
        return [
            (
                [set(each.decoded.writes) for each in block.instructions if each.name != "S_NOP"],
                [each.index for each in block.successors],
            )
            for block in function.blocks
        ]

    assert (listed.name, listed.problems) == ("k", [])
    assert shape(listed) == shape(original)


@pytest.mark.shared
def test_real_kernels_are_read_whole(shared):
    paths = [path for path in (shared / "kernels").iterdir() if path.suffix in (".s", ".amdgcn")]
    assert paths
    for path in paths:
        text = path.read_text()
        found = read(text, re.search(r"gfx\w+", path.name)[0])
        assert len(found) == text.count(",@function"), path
        assert sum(bool(each.kernel) for each in found) == text.count(".end_amdhsa_kernel"), path
        for function in found:
            assert not function.problems, path
            assert all(block.predecessors for block in function.blocks[1:]), path


@pytest.mark.llvm
def test_high_vgprs_are_those_that_llc_names_in_its_comments():
    loads = "".join(f"  %v{n} = load volatile <32 x float>, ptr addrspace(1) %p\n" for n in range(12))
    stores = "".join(
        f"  %r{n} = call <32 x float> @llvm.fma(<32 x float> %v{n}, <32 x float> %v{11 - n}, <32 x float> %v0)\n"
        f"  store volatile <32 x float> %r{n}, ptr addrspace({1 + n % 2 * 2}) {'%q' if n % 2 else '%p'}\n"
        for n in range(12)
    )
    header = 'define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(3) %q) "amdgpu-flat-work-group-size"="1,32"'
    document = opened(llc(f"{header} {{\n{loads}{stores}  ret void\n}}", "-mcpu=gfx1250"))
    (section,) = document.source.functions()
    function, written = document.context(section).function, [section.lines[row] for row in section.code.rows]
    high = 0
    for each in function.instructions:
        named = {int(n) for n in re.findall(r"/\*v\[?(\d+)", written[each.line])}
        firsts = (operand.registers[0][0] for operand in each.explicit if operand.registers)
        assert {n for name in firsts if name[:5] == "$vgpr" and (n := int(name[5:])) > 255} == named
        high += len(named)
    assert high > 50
    assert not function.problems
