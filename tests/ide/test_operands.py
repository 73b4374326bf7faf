"""Inlay hints, hovers and signature help."""

from collections import Counter

import pytest
from lsprotocol import types

from amdgpu_ls.isa.immediates import parameter_names
from amdgpu_ls.isa.intrinsics import intrinsic, intrinsic_names
from tests.ide.requests import open_at_mark
from tests.ide.samples import IR, MIR
from tests.support.snippets import ir, mir


async def hinted(file, needle):
    """The line with its operand hints in place, in angle quotes."""
    line = file.at(needle).line
    text = file.buffer.lines[line]
    hints = [hint for hint in await file.hints() if hint.position.line == line]
    for hint in reversed(hints):
        at = hint.position.character
        text = f"{text[:at]}‹{hint.label}›{text[at:]}"
    return text.strip()


@pytest.mark.parametrize(
    "line",
    [
        "S_WAITCNT 3953‹vmcnt(1)›",
        "S_WAITCNT .Vmcnt_1",
        "S_ENDPGM 0",
        "SCHED_GROUP_BARRIER ‹mask:›8‹MFMA›, ‹size:›2, 0",
        "$vgpr0 = V_MOV_B32_e32 1065353216‹1.0›, implicit $exec",
        "$vgpr0 = V_ADD_F32_e64 ‹src0_modifiers:›3‹neg abs›, $vgpr0, 0, 2, ‹clamp:›1, 0",
        "$vgpr0 = V_ADD_F32_e64 3‹neg abs›, $vgpr0, ‹src1_modifiers:›1‹neg›, 2, ‹clamp:›1, ‹omod:›1‹mul:2›",
        "$vgpr0 = V_PK_ADD_F16 8, $vgpr0, ‹src1_modifiers:›0, $vgpr1, 0, 0, 0, 0, 0",
        "$vgpr0 = V_MOV_B32_sdwa 0, $vgpr0, 0, 6, 0, ‹src0_sel:›0‹BYTE_0›",
        "S_DELAY_ALU 1169‹VALU_DEP_1|NEXT|SALU_CYCLE_1›",
        "$agpr0 = V_MFMA_F32_4X4X1F32_e64 $vgpr0, $vgpr1, 0, 0, 0, ‹blgp:›2‹B from lanes 32-63›",
        "%1:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.mov.dpp8), %0, ‹dpp8:›1‹dpp8:[1,0,0,0,0,0,0,0]›",
        "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, ‹offset:›8, ‹cpol:›1‹glc› :: (load (s32), addrspace 1‹global›)",
        "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, ‹dpp_ctrl:›273‹row_shr:1›, 15, ‹bank_mask:›3‹banks 0,1›",
        'INLINEASM &"; 0x0", 1‹sideeffect attdialect›, 13‹imm›, 9, 12‹clobber›, implicit-def $m0',
        'INLINEASM &"", 1 /* sideeffect attdialect */',
        "%0:_(s32) = G_FCONSTANT float 0x3FB99999A0000000‹0.1›",
    ],
)
async def test_hints_in_mir(editor, line):
    plain = "".join(piece.rpartition("›")[2] for piece in line.split("‹"))
    assert await hinted(editor.open(mir(plain)), plain) == line


@pytest.mark.parametrize(
    "line",
    [
        "store <2 x half> <half 0xH3C00‹1.0›, half 0xHC100‹-2.5›>, ptr addrspace(3)‹local (LDS)› null",
        "store double 0x3FB99999A0000000‹0.10000000149011612›, ptr null",
        "store float f0x3FB8AA3B‹1.442695›, ptr null",
        "store float 0x7FF0000000000000‹inf›, ptr null",
        "store ptr addrspace(1)‹global› null, ptr addrspace(1) null",
        "call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 7, i32 ‹dpp_ctrl:›273‹row_shr:1›, i32 15, i32 15, i1 ‹bound_ctrl:›true)",
        "call void @llvm.amdgcn.exp.compr.v2f16(i32 ‹tgt:›12‹pos0›, i32 ‹en:›3‹xy›, <2 x half> poison, <2 x half> poison, i1 ‹done:›true, i1 false)",
        "call float @llvm.amdgcn.image.load.1d.f32.i32(i32 ‹dmask:›4‹z›, i32 0, <8 x i32> poison, i32 0, i32 ‹cpol:›3‹glc slc›)",
        "call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> poison, i32 0, i32 ‹soffset:›4, i32 ‹cpol:›-2147483639‹glc swz volatile›)",
        "call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, <4 x float> poison, i32 ‹cbsz:›1‹A to 2 blocks›, i32 ‹abid:›1‹A from block 1›, i32 0)",
        "call void @llvm.amdgcn.sched.barrier(i32 ‹mask:›264‹MFMA | DS_READ›)",
        "call void @llvm.amdgcn.s.waitcnt(i32 3953‹vmcnt(1)›)",
        "call i32 @llvm.amdgcn.mov.dpp.i32(i32 7, i32 273)",
    ],
)
async def test_hints_in_ir(editor, line):
    plain = "".join(piece.rpartition("›")[2] for piece in line.split("‹"))
    text = ir(f'define void @f() "target-cpu"="gfx900" {{\n{plain}\nret void\n}}')
    assert await hinted(editor.open(text), plain) == line


def test_every_intrinsic_with_an_immediate_has_names_for_its_parameters():
    known = [intrinsic(name) for name in intrinsic_names() if name.startswith("llvm.amdgcn.")]
    assert [each.name for each in known if each.immediate_args and not parameter_names(each)] == []


async def test_hover_names_and_decodes_an_intrinsic_argument(editor):
    call = "call i32 @llvm.amdgcn.mov.dpp.i32(i32 %v, i32 273, i32 15, i32 15, i1 false)"
    file = editor.open(ir(f"define void @f(i32 %v) {{\n{call}\nret void\n}}"))
    assert "`dpp_ctrl` of `llvm.amdgcn.mov.dpp`: `273` is `row_shr:1`" in await file.hover("273")
    assert "i32 immarg %row_mask" in await file.hover("@llvm")


async def test_a_crowded_line_keeps_its_lane_mode_and_its_values(editor):
    sample = "IMAGE_SAMPLE_V4_V2 %uv, undef %t:sgpr_256, undef %s:sgpr_128, 15, 1, 3, 0, 1, 1, 1, 0, implicit $exec"
    file = editor.open(mir(f"%uv:vreg_64 = IMPLICIT_DEF\n%a:vreg_128 = {sample}\n%b:vreg_128 = WQM %a"))
    line = file.at("IMAGE_SAMPLE").line
    labels = [hint.label for hint in await file.hints() if hint.position.line == line]
    assert {"xyzw", "glc slc", "needs wqm"} <= {*labels}
    assert len("".join(labels)) <= 43


@pytest.mark.shared
@pytest.mark.parametrize("name", ["shaders-gfx1100.ll", "scan-gfx942.llir", "attnfinal-gfx942.mir"])
async def test_the_hints_of_real_kernels_fit_their_lines(editor, shared, name):
    lengths = Counter()
    for hint in await editor.open((shared / "kernels" / name).read_text()).hints():
        lengths[hint.position.line] += len(hint.label)
    assert 0 < max(lengths.values()) <= 43


async def test_a_group_of_hints_can_be_turned_off(plain_editor):
    assert "%sum, 16, 1‹glc›," in await hinted(plain_editor.open(MIR), "GLOBAL_STORE")


async def test_other_targets_get_nothing_from_the_amdgpu_tables(editor):
    file = editor.open("# RUN: llc -mtriple=x86_64 %s\nname: f\nbody: |\n  bb.0:\n    S_WAITCNT 3953\n")
    assert not await file.hints()
    assert not await file.hover("S_WAITCNT")


@pytest.mark.parametrize(
    ("text", "needle", "phrases"),
    [
        (MIR, "3953", ["`vmcnt(1)`"]),
        (MIR, "S_WAITCNT 3953", ["`vmcnt(1)`", "S_WAITCNT simm16"]),
        (MIR, "49279", ["`lgkmcnt(0)`"]),
        (MIR, "16, ‸1,", ["`glc`", "`cpol`"]),
        (MIR, "addrspace 1", ["global address space"]),
        (
            MIR,
            "V_ADD_F32_e64",
            ["vdst = V_ADD_F32_e64 src0_modifiers, src0", "implicit $mode", "VALU", "read as f32"],
        ),
        (MIR, "B64 ‸$sgpr0_sgpr1", ["SGPR register, 64 bits", "liveins: $vgpr0"]),
        (MIR, "implicit ‸$exec", ["lanes that are on"]),
        (MIR, "%sum:‸vgpr_32", ["register class, 32 bits, VGPR"]),
        (MIR, "%1.s‸ub1", ["bits 32 to 63"]),
        (MIR, "DWORD ‸%1", ["`vreg_64`", "undef %1.sub0 =", "%1.sub1 ="]),
        (MIR, "SCC1 ‸%bb.2", ["reached from `%bb.0`, `%bb.1`"]),
        (MIR, "%stack.0", ["size: 4"]),
        (MIR, "%ir.out", ["`ptr addrspace(1)`, argument 1 of `@main`"]),
        (IR, "fmul float ‸%field", ["`float`", "%field = extractvalue"]),
        (IR, "i1 ‸%done", ["`i1`", "[line 22]"]),
        (IR, "0x3FB9", ["`0.1`"]),
        (IR, "call i32 ‸@llvm", ["i32 @llvm.amdgcn.workitem.id.x()", "differ between lanes"]),
        (IR, "call i32 ‸@sum", ["define i32 @sum(i32 %count", "{ nounwind }"]),
        (IR, "#0 {", ["attributes #0 = { nounwind }"]),
        (IR, "!range ‸!0", ["!{i32 0, i32 64}"]),
        (IR, "load ‸%pair", ["type { i32, float }"]),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
async def test_hover(editor, text, needle, phrases):
    found = await editor.open(text).hover(needle)
    assert [phrase for phrase in phrases if phrase not in found] == [], found


async def test_a_check_line_is_decoded_for_the_run_lines_that_check_it(editor):
    file = editor.open(
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o - | FileCheck --check-prefixes=ALL,GFX9 %s\n"
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 %s -o - | FileCheck -check-prefix ALL %s\n"
        "# GFX9-NEXT: S_WAITCNT 3953{{$}}\n"
        "# ALL: S_WAITCNT 1015\n"
        "# ALL: [[SUM:%[0-9]+]]:vgpr_32 = V_ADD_F32_e64 0, {{a,b}}, 2, [[X]]\n"
        "# ALL: s_waitcnt_depctr 0xfffe\n"
        "# ALL: v_mul_f32_e32 v0, 0x40490fdb, v0\n"
        "name: f\nbody: |\n  bb.0:\n"
    )
    assert (await file.hover("3953")).startswith("`3953` is `vmcnt(1)`.")
    assert "`vmcnt(7) lgkmcnt(3)` on gfx900" in await file.hover("1015")
    assert "`vmcnt(0)` on gfx1100" in await file.hover("1015")
    assert "`2` is `abs`" in await file.hover("2, [[X")
    assert "sa_sdst(0)" in await file.hover("0xfffe")
    assert "3.1415927" in await file.hover("0x40490fdb")


@pytest.mark.parametrize(
    ("text", "active"),
    [
        (mir("%0:vgpr_32 = V_ADD_F32_e64 0, %1, ‸"), "src1_modifiers"),
        (mir("%0:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %‸1, 0, %2, 0, 0"), "src0"),
        (mir("%0‸ = V_ADD_F32_e64 0"), "vdst"),
        (mir("S_NOP 0, implicit ‸$exec"), None),
        (IR.replace("ret i32 %next", "call i32 @sum(i32 %a, ‸", 1), "ptr addrspace(1)"),
        (IR.replace("ret i32 %next", "call i32 @sum(<2 x i32> <i32 1, ‸", 1), "i32"),
        (IR.replace("ret i32 %next", "call i32 @sum(i32 0,\n ptr addrspace(1) ‸", 1), "ptr addrspace(1)"),
        (IR.replace("ret i32 %next", "call void @llvm.amdgcn.s.sendmsg(‸", 1), "i32 immarg %simm16"),
    ],
    ids=lambda value: "" if value and "\n" in value else None,
)
async def test_signature_help_follows_the_cursor(editor, text, active):
    file, position = open_at_mark(editor, text)
    found = await editor.client.text_document_signature_help_async(
        types.SignatureHelpParams(file.id, position)
    )
    [signature] = found.signatures
    labels = [signature.label[slice(*each.label)] for each in signature.parameters]
    assert signature.active_parameter == found.active_parameter  # the inner one overrides the outer
    assert [*labels, None][found.active_parameter] == active
