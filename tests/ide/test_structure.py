"""The outline, workspace symbols, folding and semantic tokens."""

import os

import pytest
from lsprotocol import types

from tests.ide.requests import text_in
from tests.ide.samples import IR, MIR


async def outline(file):
    found = await file.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
    return [
        (text_in(file, each.selection_range), [child.name for child in each.children or ()]) for each in found
    ]


async def test_the_outline_has_functions_with_their_blocks_and_globals_and_types(editor):
    assert await outline(editor.open(IR)) == [
        ("%pair", []),
        ("@table", []),
        ("@target", []),
        ("@llvm.amdgcn.workitem.id.x", []),
        ("@sum", ["entry", "loop", "exit"]),
        ("@numbered", ["4"]),
    ]
    assert await outline(editor.open(MIR)) == [
        ("@lds", []),
        ("@main", ["entry", "body", "0"]),
        ("main", ["bb.0.entry", "bb.1.body", "bb.2"]),
    ]


async def test_a_broken_function_does_not_hide_the_next(editor):
    file = editor.open("define void @a(i32 {\nx:\n  br lab\ndefine void @b() {\ny:\n")
    assert await outline(file) == [("@a", ["x"]), ("@b", ["y"])]


async def test_workspace_symbols_come_from_open_documents_and_from_the_folder(plain_editor, folder):
    (folder / "deep").mkdir()
    (folder / "deep" / "saved.mir").write_text(MIR.replace("main", "blur_rows"))
    (folder / "edited.ll").write_text("define void @blur_old() {\n  ret void\n}\n")
    (folder / "bitcode.ll").write_bytes(b"BC\xc0\xde\xff")
    os.mkfifo(folder / "pipe.ll")

    async def search(query):
        found = await plain_editor.client.workspace_symbol_async(types.WorkspaceSymbolParams(query))
        return [
            (each.name, each.location.uri.rpartition("/")[2], each.location.range.start.line)
            for each in found
        ]

    file = plain_editor.open("\ndefine void @blur_new() {\nx:\n", uri=(folder / "edited.ll").as_uri())
    opened = ("blur_new", "edited.ll", 1)
    assert await search("BLUR") == [opened, ("blur_rows", "saved.mir", 3), ("blur_rows", "saved.mir", 14)]
    (folder / "deep" / "saved.mir").unlink()
    assert await search("blrn") == await search("blur") == [opened]
    flat = await plain_editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
    assert [(each.name, each.container_name) for each in flat] == [("blur_new", None), ("x", "blur_new")]


async def folds(file):
    found = await file.client.text_document_folding_range_async(types.FoldingRangeParams(file.id))
    lines = [line.split()[0] if line else "" for line in file.buffer.lines]
    return {(lines[each.start_line], lines[each.end_line], each.kind) for each in found}


async def test_folding(editor):
    assert await folds(editor.open(IR)) >= {
        ("define", "ret", None),
        ("loop:", "br", None),
        (";", ";", "comment"),
    }
    assert await folds(editor.open(MIR)) >= {
        ("---", "}", None),
        ("name:", "S_ENDPGM", None),
        ("registers:", "-", None),
        ("bb.1.body:", "GLOBAL_STORE_DWORD", None),
    }


def decoded(editor, file, data):
    legend, found, line, column = editor.capabilities.semantic_tokens_provider.legend, [], 0, 0
    for step, offset, length, kind, traits in zip(*[iter(data)] * 5, strict=True):
        line, column = line + step, offset + (0 if step else column)
        where = types.Range(types.Position(line, column), types.Position(line, column + length))
        modifiers = [name for bit, name in enumerate(legend.token_modifiers) if traits >> bit & 1]
        found.append((line, text_in(file, where), ".".join([legend.token_types[kind], *modifiers])))
    return found


async def all_tokens(file):
    return await file.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(file.id))


@pytest.mark.parametrize("counts_bytes", [False, True])
async def test_semantic_tokens(editor, plain_editor, counts_bytes):
    editor = plain_editor if counts_bytes else editor
    file = editor.open(IR)
    found = decoded(editor, file, (await all_tokens(file)).data)
    assert [token[1:] for token in found if token[0] == file.at("%pair = load").line] == [
        ("%pair", "variable.definition"),
        ("load", "keyword"),
        ("%pair", "struct"),
        ("ptr", "type"),
        ('%"größe 𝛼"', "parameter"),
        ("!0", "decorator"),
    ]
    assert {("%entry", "label"), ("@llvm.amdgcn.workitem.id.x", "function.defaultLibrary")} <= {
        t[1:] for t in found
    }
    file = editor.open(MIR)
    assert {token[1:] for token in decoded(editor, file, (await all_tokens(file)).data)} >= {
        ("$vgpr0", "variable.defaultLibrary.vgpr"),
        ("$sgpr3", "variable.modification.defaultLibrary.sgpr"),
        ("bb.1", "label.definition"),
        ("S_WAITCNT", "keyword"),
        ("vgpr_32", "type"),
        ("sub1", "property"),
    }


async def test_a_range_and_a_difference_agree_with_the_whole(editor):
    file = editor.open(IR)
    before = await all_tokens(file)
    where = types.Range(file.at("exit:"), file.at("4:"))
    part = await editor.client.text_document_semantic_tokens_range_async(
        types.SemanticTokensRangeParams(file.id, where)
    )
    whole = decoded(editor, file, before.data)
    assert decoded(editor, file, part.data) == [t for t in whole if where.start.line <= t[0] < where.end.line]

    file.replace("exit:", "exit:\n  fence acquire\n")
    params = types.SemanticTokensDeltaParams(file.id, before.result_id)
    [edit] = (await editor.client.text_document_semantic_tokens_full_delta_async(params)).edits
    data = list(before.data)
    data[edit.start : edit.start + edit.delete_count] = edit.data
    assert 0 < len(edit.data) < len(data)
    assert data == list((await all_tokens(editor.open(file.text))).data)
