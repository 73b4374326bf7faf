"""Debug locations lead from findings, hovers and `!dbg` to the source that was compiled."""

import pytest
from lsprotocol import types

from tests.support.commands import cli, cli_json
from tests.support.snippets import mir

NODES = """\
!1 = !DIFile(filename: "kernel.py", directory: "src")
!2 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 7)
!3 = !DILocation(line: 26, column: 5, scope: !2)
!4 = !DIFile(filename: "standard.py", directory: "/nowhere")
!5 = distinct !DILexicalBlockFile(scope: !2, file: !4, discriminator: 0)
!6 = !DILocation(line: 196, column: 12, scope: !5, inlinedAt: !3)
!7 = !DILocation(line: 0, scope: !2)
!8 = distinct !DILocation(line: 1, scope: !2, inlinedAt: !8)
"""
IR = f"""\
define void @f() !dbg !2 {{
  %a = add i32 %missing, 1, !dbg !3
  %b = mul i32 2, 1, !dbg !6
  %c = sub i32 2, 1, !dbg !7
  ret void, !dbg !8
}}
{NODES}"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/kernel.py").write_text("a secret\n" * 30)
    return (tmp_path / "src/kernel.py").as_uri()


@pytest.fixture
def file(editor, tmp_path, source):
    return editor.open(IR, uri=(tmp_path / "kernel.ll").as_uri())


async def test_a_hover_links_the_source(file, source):
    assert f"Compiled from [src/kernel.py:26:5]({source}#L26)." in await file.hover("add")
    assert "from /nowhere/standard.py:196:12, inlined at [src/kernel.py:26:5]" in await file.hover("mul")
    assert "Compiled from" not in await file.hover("sub i32")
    assert "src/kernel.py:1]" in await file.hover("ret")


async def test_definition_on_dbg_goes_to_the_source(file, source):
    async def definition(needle):
        params = types.DefinitionParams(file.id, file.at(needle))
        [found] = await file.client.text_document_definition_async(params)
        return found.uri, found.range.start.line, found.range.start.character

    assert await definition("!d‸bg !3") == await definition("!d‸bg !6") == (source, 25, 4)
    assert await definition("!d‸bg !2") == (source, 6, 0)
    assert await definition("!dbg !‸3") == (file.uri, 8, 0)


async def test_a_finding_links_the_source(file, source):
    [found] = await file.diagnostics(until=bool)
    [note] = found.related_information
    assert (note.location.uri, note.location.range.start.line) == (source, 25)
    assert note.message == "compiled from src/kernel.py:26:5"


async def test_machine_code_has_locations_too(editor):
    nested = "!DILocation(line: 9, scope: !5, inlinedAt: !DILocation(line: 4, scope: !2))"
    body = f"S_NOP 0, debug-location !3\nS_ENDPGM 0, debug-location {nested}"
    file = editor.open(mir(body, ir="define void @f() { ret void }\n" + NODES))
    assert "Compiled from src/kernel.py:26:5" in await file.hover("S_NOP")
    assert "standard.py:9, inlined at src/kernel.py:4" in await file.hover("S_ENDPGM")


async def test_a_dump_has_its_locations_in_comments(editor):
    file = editor.open(
        "# *** IR Dump After Greedy Register Allocator (greedy) ***:\n"
        "# Machine code for function f: NoPHIs\n\nbb.0:\n"
        "  S_ENDPGM 0, debug-location !6; lib.py:3:1 @[ mid.py:8 @[ kernel.py:26:5 ] ]\n\n"
        "# End machine code for function f.\n",
        "llvm-dump",
    )
    assert "Compiled from lib.py:3:1, inlined at kernel.py:26:5." in await file.hover("S_ENDPGM")


async def test_a_location_in_a_comment_is_none(editor):
    file = editor.open("; amdgpu-ls: ignore[nonsense] !dbg !3\n" + NODES)
    [found] = await file.diagnostics(until=bool)
    assert not found.related_information


@pytest.mark.parametrize("form", ["text", "github", "sarif"])
def test_check_names_the_source_and_never_quotes_it(tmp_path, source, form):
    (tmp_path / "kernel.ll").write_text(IR)
    shown = cli("check", "--llvm", "none", "--format", form, str(tmp_path / "kernel.ll")).stdout
    assert "compiled from src/kernel.py:26:5" in shown
    assert "secret" not in shown


def test_check_gives_the_source_in_json():
    [found] = [each for each in cli_json("check", "--llvm", "none", "-", stdin=IR) if each["line"] == 2]
    assert found["source"] == [{"file": "src/kernel.py", "line": 26, "column": 5}]
