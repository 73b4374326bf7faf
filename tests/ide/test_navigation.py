import pytest
from lsprotocol import types

from tests.ide.requests import definitions, line_of, references, rename, text_in
from tests.ide.samples import IR, MIR
from tests.support.snippets import mir


@pytest.mark.parametrize(
    ("text", "use", "name", "line_start"),
    [
        (IR, "%next, ‸%count", "%count", "define i32 @sum"),
        (IR, "[ %next‸, %loop", "%next", "%next = add i32 %index"),
        (IR, "label %e‸xit", "exit", "exit:"),
        (IR, "extractvalue ‸%pair %pair", "%pair", "%pair = type"),
        (IR, "extractvalue %pair ‸%pair", "%pair", "%pair = load"),
        (IR, "call i32 ‸@sum", "@sum", "define i32 @sum"),
        (IR, "@sum, ‸%loop", "loop", "loop:"),
        (IR, "‸#0 {", "#0", "attributes"),
        (IR, '𝛼", !note ‸!0', "!0", "!0 ="),
        (IR, "zeroinitializer, ‸comdat", "$table", "$table ="),
        (IR, "(i32 ‸%0", "i32", "define i32 @numbered"),
        (IR, "[ ‸%3", "call i32 @sum(i32 %0, ptr addrspace(1) @table)", "call"),
        (MIR, "1, ‸%0, 0", "%0", "%0 = COPY"),
        (MIR, "%1, ‸%sum", "%sum", "%sum:vgpr_32"),
        (MIR, "SCC1 ‸%bb.2", "bb.2", "bb.2"),
        (MIR, "%bb.1.b‸ody", "bb.1", "bb.1.body"),
        (MIR, "bb.0.e‸ntry", "entry", "entry:"),
        (MIR, "‸%ir-block.0", "0", "0:"),
        (MIR, "‸%stack.0", "0", "- { id: 0, name: slot"),
        (MIR, "%stack.0.s‸lot", "%slot", "%slot = alloca"),
        (MIR, "‸%ir.out", "%out", "define"),
        (MIR, "name: ‸main", "@main", "define"),
        (MIR, "lo) ‸@lds", "@lds", "@lds ="),
        (MIR, "implicit ‸$scc", "$scc", "S_CMP_EQ_U32"),
        (MIR, "COPY ‸$vgpr0", "$vgpr0", "liveins: $vgpr0"),
        (MIR, "implicit ‸$sgpr2", "$sgpr2_sgpr3", "$sgpr2_sgpr3 = S_MOV_B64"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
async def test_a_use_leads_to_its_definition(editor, text, use, name, line_start):
    [(found, line)] = await definitions(editor.open(text), use)
    assert (found, line[: len(line_start)]) == (name, line_start)


async def test_a_physical_register_leads_to_each_write_that_reaches_it(editor):
    found = await definitions(editor.open(MIR), "implicit ‸$sgpr3")
    assert [name for name, _ in found] == ["$sgpr2_sgpr3", "$sgpr3"]


async def test_a_call_is_a_write_only_of_what_it_may_change(editor):
    body = """
        $vgpr0 = IMPLICIT_DEF
        $vgpr40 = IMPLICIT_DEF
        $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu
        S_ENDPGM 0, implicit $vgpr0, implicit $vgpr40
    """
    file = editor.open(mir(body))
    assert [name for name, _ in await definitions(file, "implicit ‸$vgpr0")] == ["$vgpr0", "SI_CALL"]
    assert [name for name, _ in await definitions(file, "implicit ‸$vgpr40")] == ["$vgpr40"]


async def test_references_stay_in_their_function_and_leave_comments_out(editor):
    file = editor.open(IR)
    assert len(await references(file, "%next = add i32 %index")) == 4
    assert len(await references(file, "%next = add i32 %index", with_definition=False)) == 3
    assert [line_of(file, each)[:6] for each in await references(file, "#0 =")] == [
        "define",
        "define",
        "attrib",
    ]


async def test_references_cross_between_mir_and_its_ir(editor):
    file = editor.open(MIR)
    found = await references(file, "%slot = alloca")
    assert [text_in(file, each) for each in found] == ["%slot", "slot", "slot"]


async def test_highlights_tell_writes_from_reads_and_include_overlapping_registers(editor):
    file = editor.open(MIR)
    params = types.DocumentHighlightParams(file.id, file.at("implicit ‸$sgpr3"))
    found = await editor.client.text_document_document_highlight_async(params)
    write, read = types.DocumentHighlightKind.Write, types.DocumentHighlightKind.Read
    assert [(text_in(file, each.range), each.kind) for each in found] == [
        ("$sgpr2_sgpr3", write),
        ("$sgpr2_sgpr3", read),
        ("$sgpr3", write),
        ("$sgpr2_sgpr3", read),
        ("$sgpr3", read),
    ]


async def test_half_typed_lines_keep_their_names(editor):
    file = editor.open("define void @f(i32 %a {\n  %b = add i32 %a,\n  store i32 %b, pt\n")
    assert await definitions(file, "i32 ‸%b") == [("%b", "%b = add i32 %a,")]
    assert len(await references(file, "%a {")) == 2
    file = editor.open(mir("%0:vgpr_32 = V_MOV_B32_e32 ,\n$vgpr1 = COPY %0\nS_NOP (, implicit $vgpr1"))
    assert [name for name, _ in await definitions(file, "COPY ‸%0")] == ["%0"]
    assert await definitions(file, "implicit ‸$vgpr1") == [("$vgpr1", "$vgpr1 = COPY %0")]


async def test_strings_hold_no_names(editor):
    file = editor.open(
        'define void @f(i32 %a) {\n  call void asm "x %a\n  y %a", "v"(i32 %a)\n  ret void\n}\n'
    )
    assert [each.start.line for each in await references(file, "%a)")] == [0, 2]


async def test_columns_count_bytes_for_an_editor_that_asks_for_that(plain_editor):
    file = plain_editor.open(IR)
    assert plain_editor.encoding == "utf-8"
    assert await definitions(file, '𝛼", !note ‸!0') == [("!0", "!0 = !{i32 0, i32 64}")]
    assert await rename(file, "#0 {", "5") == IR.replace("#0", "#5")
    assert await rename(file, '%"größe', "ñ") == IR.replace("größe 𝛼", "ñ").replace("#0", "#5")
