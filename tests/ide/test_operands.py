"""Inlay hints, hovers and signature help."""

import pytest
from lsprotocol import types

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
        "$vgpr0 = V_MOV_B32_e32 1065353216‹1.0›, implicit $exec",
        "$vgpr0 = V_ADD_F32_e64 ‹src0_modifiers:›3‹neg abs›, $vgpr0, ‹src1_modifiers:›0, 2, ‹clamp:›1, ‹omod:›0",
        "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, ‹offset:›8, ‹cpol:›1‹glc› :: (load (s32), addrspace 1‹global›)",
        "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, ‹dpp_ctrl:›273‹row_shr:1›, ‹row_mask:›15, ‹bank_mask:›3‹banks 0,1›",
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
    ],
)
async def test_hints_in_ir(editor, line):
    plain = "".join(piece.rpartition("›")[2] for piece in line.split("‹"))
    assert await hinted(editor.open(ir(f"define void @f() {{\n{plain}\nret void\n}}")), plain) == line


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
        (IR.replace("ret i32 %next", "call void @llvm.amdgcn.s.sendmsg(‸", 1), "i32 immarg"),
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
    assert [*labels, None][found.active_parameter] == active
