"""Assembly in the editor, through the real server."""

from itertools import count

import pytest
from lsprotocol import types

from tests.ide.requests import definitions, references, rename, text_in
from tests.ide.samples import ASSEMBLY

_numbers = count()


def opened(editor, text=ASSEMBLY, language_id="amdgpu-asm"):
    return editor.open(text, language_id, f"file:///project/assembly{next(_numbers)}.s")


async def completions(file, needle):
    found = await file.client.text_document_completion_async(types.CompletionParams(file.id, file.at(needle)))
    return [each.label for each in found.items] if found else []


@pytest.mark.parametrize(
    ("needle", "said"),
    [
        ("v_a‸dd", "v_add_f32_e64 vdst, src0, src1"),
        ("v_a‸dd", "Needs **whole quad mode (WQM)**: its result feeds [line 16]"),
        ("v_a‸dd", "Compiled from src/shade.hlsl:7:3, inlined at src/shade.hlsl:20:1"),
        ("-v‸3", "Comes from [line 9]"),
        ("-v‸3", "Operand `src0` of `v_add_f32`"),
        ("‸v[sum], -", "**v4**: VGPR register"),
        ("v[s‸um], -", ".set sum, 4"),
        ("0x3‸f70", "`0x3f70` is `vmcnt(0)`"),
        ("0x3‸f70", "**Retires** the load of `v[2:3]`"),
        ("0x3‸fb8", "`0x3fb8aa3b` is `1.442695`"),
        ("scc1 .L‸BB", "reached from `.LBB0_1`, `shade`"),
    ],
)
async def test_hover(editor, needle, said):
    assert said in await opened(editor).hover(needle)


async def test_navigation_by_label_constant_and_register(editor):
    file = opened(editor)
    assert await definitions(file, "scc1 .L‸BB") == [(".LBB0_1", ".LBB0_1:")]
    assert await definitions(file, "v[s‸um], -") == [("sum", ".set sum, 4")]
    assert [text for text, _ in await definitions(file, "-v3, v‸4")] == ["v[sum]", "v[sum]"]
    assert [text_in(file, each) for each in await references(file, "-v‸3")] == [
        "v[2:3]",
        "v3",
        "v[0:3]",
        "v3",
    ]


async def test_a_label_is_renamed_and_a_kernel_is_not(editor):
    assert await rename(opened(editor), "scc1 .L‸BB", "again") == ASSEMBLY.replace(".LBB0_1", "again")
    with pytest.raises(Exception, match="by its name"):
        await rename(opened(editor), "sh‸ade:", "other")


@pytest.mark.parametrize(
    ("typed", "offered", "left_out"),
    [
        ("v_fma_f‸", "v_fma_f32", "v_fma_legacy_f16"),
        ("s_waitcnt  ‸", "lgkmcnt", "v0"),
        ("s_cbranch_scc0 ‸", ".LBB0_1", "v0"),
        ("s_add_u32 s1, ‸", "s12", "v0"),
        ("global_load_dword v0, v[0:1], off ‸", "dlc", "sc1"),
        ("s_getreg_b32 s0, hwreg(‸", "HW_REG_MODE", "v0"),
        (".amdhsa_next‸", ".amdhsa_next_free_vgpr", ".text"),
    ],
)
async def test_completion_offers_what_fits(editor, typed, offered, left_out):
    file = opened(editor, ASSEMBLY.replace("\ts_endpgm", f"\t{typed.replace('‸', '')}\n\ts_endpgm"))
    found = await completions(file, typed)
    assert offered in found
    assert left_out not in found


async def test_outline_and_hints(editor):
    file = opened(editor)
    found = await file.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
    assert [(each.name, [child.name for child in each.children or ()]) for each in found] == [
        ("sum", []),
        ("shade", [".LBB0_1"]),
    ]
    labels = {each.label for each in await file.hints()}
    assert {"vmcnt(0)", "1.442695", "needs wqm"} <= labels


async def test_a_deleted_wait_is_reported_and_fixed(editor):
    file = opened(editor)
    assert await file.diagnostics() == []
    file.replace("s_waitcnt vmcnt(0)", "")
    (found,) = await file.diagnostics(until=bool)
    assert (found.code, text_in(file, found.range)[:8]) == ("missing-wait", "exp mrt0")
    file.apply(
        next(each.edit for each in await file.actions("exp mrt0") if each.title == "Wait for vmcnt(0)")
    )
    assert file.text.split() == ASSEMBLY.split()


@pytest.mark.parametrize("language_id", ["asm", "amdgpu-asm"])
async def test_another_target_s_assembly_is_left_alone_until_it_is_ours(editor, language_id):
    file = opened(
        editor,
        "# RUN: llc -mcpu=gfx900 -run-pass=si-wmq %s\nmain:\n  movl $1, %eax\n" + "  nop\n" * 9,
        language_id,
    )
    assert (await file.diagnostics(), await file.hover("movl"), await completions(file, "mov‸l")) == (
        [],
        "",
        [],
    )
    file.replace("movl $1, %eax", "s_mov_b32 s0, v0")
    assert "syntax" in {each.code for each in await file.diagnostics(until=bool)}
