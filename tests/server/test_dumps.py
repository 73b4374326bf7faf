"""Pass dumps, in `check` and in the editor."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from lsprotocol import types

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.workspace.files.reading import load
from amdgpu_ls.workspace.settings import Settings
from tests.server.lenses import click, shown, titles
from tests.support.cases import MISCOMPILES
from tests.support.commands import cli_json, llc, llvm_tool
from tools.corpus import amdgcn_configurations, codegen_tests

HERE = Path(__file__).parent
LOG = (HERE / "pasted.dump").read_text()
PRINTING = [
    ["-print-after-all"],
    ["-print-before-all"],
    ["-print-changed"],
    ["-print-changed=quiet"],
    ["-print-after-all", "-enable-new-pm"],
]


@cache
def dump_of(case, *flags):
    return llc((MISCOMPILES / case).read_text(), *flags).stderr


def found_in(dump, *options):
    return cli_json("check", *options, "-", stdin=dump)


def banner_above(dump, line):
    return next(text for text in reversed(dump.split("\n")[:line]) if "*** IR Dump" in text)


def opened(text, **settings):
    document = load("-", text.encode(), Settings(llvm="none", **settings))
    document.check()
    return document


@pytest.mark.llvm
@pytest.mark.parametrize("flags", PRINTING, ids=" ".join)
def test_a_miscompile_shows_once_under_the_pass_that_made_it(flags):
    dump = dump_of("wqm-live-mask.ll", *flags)
    (found,) = found_in(dump, "--mcpu", "gfx900")
    assert (found["code"], found["severity"]) == ("helper-lane-store", "warning")
    guilty = "si-optimize-exec-masking-pre-ra" if "-print-before-all" in flags else "si-wqm|SIWholeQuadMode"
    assert re.search(guilty, banner_above(dump, found["line"]))
    assert dump.split("\n")[found["line"] - 1][found["column"] - 1 :].startswith("BUFFER_STORE")
    assert found_in(dump_of("wqm-live-mask.ok.ll", *flags), "--mcpu", "gfx900") == []


@pytest.mark.llvm
@pytest.mark.parametrize("version", [16, 19, 22])
@pytest.mark.parametrize(
    "flags", [["-print-after-all"], ["-print-changed"], ["-print-after-all", "-global-isel"]]
)
@pytest.mark.slow
def test_all_that_llc_prints_is_read(version, flags):
    if not shutil.which(f"llc-{version}"):
        pytest.skip(f"needs llc-{version}")
    command = [f"llc-{version}", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", HERE / "varied.ll", "-o", "-"]
    dump = subprocess.run([*command, *flags], capture_output=True, text=True, check=True).stderr
    document = opened(dump, mcpu="gfx1030")
    faults = [each for each in document.diagnostics() if each.code != "not-checked"]
    assert [each.message for each in faults if each.severity.is_alarm or version == 22] == []
    machine = [document.context(section) for section in document.source.functions() if not section.is_ir]
    assert len(machine) == dump.count("# Machine code for function")
    assert not [problem for context in machine for problem in context.function.problems]
    assert {context.target.wave_size for context in machine} == {64}
    assert machine[-1].stage >= Stage.WAITS_INSERTED
    if "-print-after-all" in flags:
        assert {context.calling_convention for context in machine} == {"amdgpu_kernel"}
        assert {context.stage for context in machine} >= set(Stage) - {
            Stage.IR,
            Stage.GENERIC,
            Stage.SGPR_WAITS_INSERTED,
        }


@pytest.mark.llvm
@pytest.mark.parametrize("flag", ["-print-after-all", "-print-changed", "-print-changed=diff"])
def test_all_that_opt_prints_is_read(flag):
    passes = "-passes=function(loop(loop-rotate),instcombine),cgscc(inline),globaldce"
    dump = llvm_tool("opt", passes, flag, "-disable-output", text=(HERE / "varied.ll").read_text()).stderr
    document = opened(dump)
    assert document.diagnostics() == []
    assert all(document.context(section).function.instructions for section in document.source.functions())
    assert len(document.source.functions()) > 1


@pytest.mark.parametrize(
    "margin", ["", "    ", "> ", "2026-01-02T03:04:05.6789Z ", "# | "], ids=lambda margin: margin or "none"
)
def test_a_dump_is_found_in_a_log(margin):
    log = "".join(margin + line for line in LOG.splitlines(keepends=True))
    (found,) = found_in(log, "--mcpu", "gfx900")
    assert found["code"] == "missing-wait"
    assert "(si-insert-waitcnts)" in banner_above(log, found["line"])
    assert (
        log.split("\n")[found["line"] - 1][found["column"] - 1 :]
        .lstrip()
        .startswith(("$vgpr1", "killed", "$vgpr0"))
    )


def test_a_second_fault_of_the_same_kind_still_shows():
    head, _, tail = LOG.rpartition("  S_ENDPGM 0")
    more = "  $vgpr4 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec\n  $vgpr5 = V_NOT_B32_e32 $vgpr4, implicit $exec\n"
    log = f"{head}{more}  S_ENDPGM 0{tail}"
    banners = [banner_above(log, each["line"]) for each in found_in(log, "--mcpu", "gfx900")]
    assert [re.search(r"\((.*)\)", banner)[1] for banner in banners] == [
        "si-insert-waitcnts",
        "branch-relaxation",
    ]


def test_a_paste_that_is_cut_off_draws_no_alarm_about_what_is_missing():
    found = found_in(LOG[: LOG.index("bb.1.use:")], "--mcpu", "gfx900")
    assert [each["code"] for each in found] == ["not-checked"]


def test_a_test_that_quotes_a_banner_is_no_dump():
    quoting = "; RUN: opt %s\n; CHECK: *** IR Dump After X ***\ndefine void @f() {\n  ret void\n}\n"
    copied = "; *** IR Dump After X on f ***\ndefine void @f() {\n  ret void\n}\n"
    assert language_of("", quoting) is language_of("a.ll", copied) is Language.IR
    assert language_of("saved.ll", LOG) is language_of("a.dump", "") is Language.DUMP


async def test_the_outline_lists_passes_with_their_functions(editor):
    file = editor.open(LOG, "llvm-dump", "file:///project/outline.dump")
    passes = await file.client.text_document_document_symbol_async(types.DocumentSymbolParams(file.id))
    names = ["verify", "licm", "si-memory-legalizer", "si-insert-waitcnts", "branch-relaxation"]
    assert [each.name for each in passes] == names
    (function,) = passes[3].children
    assert (function.name, [block.name for block in function.children]) == ("f", ["bb.0.entry", "bb.1.use"])
    assert "unchanged" in passes[3].detail


async def test_names_lead_to_their_own_dump(editor):
    file = editor.open(LOG, "llvm-dump", "file:///project/names.dump")

    async def definitions(needle, nth):
        params = types.DefinitionParams(file.id, file.at(needle, nth))
        return [each.range.start.line for each in await file.client.text_document_definition_async(params)]

    assert await definitions("%bb.1(0x", 1) == [file.at("bb.1.use:", 1).line]
    assert await definitions("$vgpr0, implicit", 2) == [file.at("GLOBAL_LOAD_DWORD", 2).line]
    assert await definitions("%ir.p", 1) == [file.at("define").line]
    assert await definitions("%stack.0", 0) == [file.at("fi#0").line]
    assert await definitions("%i, 1", 0) == [file.at("%i = phi").line]
    assert "vaddr" in await file.hover("GLOBAL_LOAD_DWORD", 1)
    tokens = await file.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(file.id))
    assert min(tokens.data) >= 0


async def test_a_dump_is_diffed_against_the_one_before_and_follows_edits(editor):
    file = editor.open(
        LOG.replace("f(ptr addrspace(1) %p)", 'f(ptr addrspace(1) %p) "target-cpu"="gfx900"'), "llvm-dump"
    )
    (fault,) = await file.diagnostics()
    assert (await titles(file, "diffDump"))[1:] == ["Unchanged", "Diff against the dump before"]
    changes = re.findall(r"^[-+] .*", shown(await click(file, "diffDump", 2)), re.MULTILINE)
    assert changes == ["+  S_NOP 0"]
    line = fault.range.start.line
    file.change(types.Range(types.Position(line, 0), types.Position(line, 0)), "  S_WAITCNT 0\n")
    (moved,) = await file.diagnostics()
    assert "first seen after branch-relaxation" in moved.message


@pytest.mark.llvm
@pytest.mark.corpus
def test_dumps_of_the_corpus_are_read_and_draw_few_alarms(corpus, sample):
    alarmed, count = [], 0
    for path in sample([path for path in codegen_tests(corpus) if path.stat().st_size < 8000], 20):
        for configuration in amdgcn_configurations(path)[:1]:
            result = llvm_tool("llc", *target_flags(configuration), "-print-after-all", text=path.read_text())
            if result.returncode == 0:
                found = opened(result.stderr).diagnostics()
                assert not [each.message for each in found if each.code in ("syntax", "unknown-name")], path
                alarmed += [path.name] * any(each.severity.is_alarm for each in found)
                count += 1
    print(f"{len(alarmed)} of {count} dumps draw an alarm: {alarmed}")
    assert len(alarmed) <= 1 + count // 25


async def test_every_line_of_a_dump_can_be_asked_about(editor):
    file, client = editor.open(LOG, "llvm-dump"), editor.client
    for line, text in enumerate(file.buffer.lines[:45]):
        at = types.Position(line, len(text) // 3)
        await client.text_document_hover_async(types.HoverParams(file.id, at))
        await client.text_document_completion_async(types.CompletionParams(file.id, at))
        marks = await client.text_document_document_highlight_async(
            types.DocumentHighlightParams(file.id, at)
        )
        assert all(
            mark.range.end.character <= len(file.buffer.lines[mark.range.end.line]) for mark in marks or ()
        )
    folds = await client.text_document_folding_range_async(types.FoldingRangeParams(file.id))
    assert file.at("# Machine code").line in [fold.start_line for fold in folds]
    assert all(fold.start_line < fold.end_line for fold in folds)
    assert "global" in [hint.label for hint in await file.hints()]
    assert [action.kind for action in await file.actions("V_MOV_B32_e32", 1)] == ["source.lens"] * 3
