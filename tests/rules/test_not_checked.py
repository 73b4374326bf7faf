"""Nothing is skipped in silence."""

import json

import pytest
from lsprotocol import types

from tests.support.cases import CASES
from tests.support.commands import cli, cli_json
from tests.support.editor import eventually, start_editor
from tests.support.mocks import MockLlc, findings, machine_file, needs_shell

DUMP = CASES / "defaults" / "no-processor.dump"
KERNELS = "".join(f"define amdgpu_kernel void @{name}() {{\n  ret void\n}}\n" for name in "abc")
GFX900 = "llc -mtriple=amdgcn -mcpu=gfx900"
REAL = 'exec llc-22 "$@" < "$input"'


def run(line, code=KERNELS):
    return f"; RUN: {line} %s\n{code}"


def only_gap(found):
    assert [(each["code"], each["severity"]) for each in found] == [("not-checked", "info")]
    return found[0]["message"]


def compiling(tmp_path, script):
    """An llc that verifies as the real one does, and compiles as the script says."""
    return MockLlc(tmp_path, f'case "$*" in *pre-isel*) {REAL} ;; esac; {script}')


def test_a_dump_with_no_processor_names_the_option():
    assert "--mcpu" in only_gap(cli_json("check", DUMP))
    assert [each["code"] for each in cli_json("check", DUMP, "--mcpu", "gfx942")] == ["missing-wait"]


def test_it_is_in_every_format_and_in_the_summary():
    result = cli(
        "check", DUMP, CASES / "defaults" / "guarded-store.mir", "--llvm", "none", "--select", "missing-wait"
    )
    assert (result.exit_code, result.stdout.count("info[not-checked]")) == (0, 1)
    assert result.stderr == "0 errors and 0 warnings in 2 files; 1 thing not checked in 1 file.\n"
    assert "::notice " in (notice := cli("check", DUMP, "--format", "github").stdout)
    assert "(not-checked)" in notice
    (found,) = json.loads(cli("check", DUMP, "--format", "sarif").stdout)["runs"][0]["results"]
    assert (found["ruleId"], found["level"]) == ("not-checked", "note")


@pytest.mark.parametrize(
    ("option", "codes", "is_shown"),
    [
        ("--select", "missing-wait", True),
        ("--select", "syntax", False),
        ("--ignore", "hazard", True),
        ("--ignore", "hazard,missing-wait", False),
        ("--ignore", "not-checked", False),
    ],
)
def test_it_goes_with_the_codes_that_it_stands_for(option, codes, is_shown):
    assert bool(cli_json("check", DUMP, option, codes)) == is_shown


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (KERNELS, "no processor is named; give one with --mcpu"),
        (run("llc -mtriple=amdgcn"), "no processor is named"),
        (run("llc -mtriple=r600 -mcpu=cypress"), "none is for R600"),
        (run(f"sed s/a/b/ %s | {GFX900} #"), "edits the file first"),
        (run(f"{GFX900} -stop-after=dot-machine-cfg"), "not among those a file may run"),
        (run(f"{GFX900} -some-new-flag"), "-some-new-flag cannot be passed"),
        (run(f"{GFX900} -amdgpu-late-structurize"), "-amdgpu-late-structurize cannot be passed"),
        (run(f"{GFX900} -stop-after=amdgpu-insert-single-use-vdst"), "does not take the RUN line's flags"),
        (run(f"{GFX900} -enable-new-pm"), "the new pass manager"),
        (run("llc -mtriple=amdgcn -mcpu=gfx940"), "too new for this file"),
    ],
    ids=lambda value: value.partition("\n")[0],
)
def test_each_reason_comes_once_for_the_file(text, words):
    message = only_gap(findings(text))
    assert words in message
    assert message.endswith("The same goes for 2 other places.")


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (run(f"{GFX900} -disable-lsr -enable-tail-merge=0 -tail-dup-size 1 -debug-only=isel"), []),
        (run("opt -mtriple=amdgcn -passes=dce"), []),
        ("define void @host() {\n  ret void\n}\n", []),
        (KERNELS, ["--no-audit"]),
        (KERNELS, ["--llvm", "none"]),
    ],
)
def test_what_nobody_expects_is_not_mentioned(text, options):
    assert findings(text, *options) == []


def test_no_llvm_for_the_file():
    assert "--llvm" in only_gap(findings(machine_file(a="S_NOP 0", b="S_NOP 0"), "--llvm", "embedded"))


def test_a_dump_that_is_cut_off():
    text = DUMP.read_text().partition("  S_WAITCNT")[0]
    assert "cut off" in only_gap(cli_json("check", "-", "--mcpu", "gfx942", stdin=text))


@pytest.mark.llvm
def test_functions_that_name_their_own_processors_need_no_triple():
    kernel = (CASES / "defaults" / "kept-flag.ll").read_text().partition("\n")[2]
    text = 'define void @a() "target-cpu"="gfx942" {\n  ret void\n}\n'
    found = findings(text + kernel.replace(") {", ') "target-cpu"="gfx900" {'))
    assert [(each["line"], each["code"]) for each in found] == [(5, "llvm")]


def test_a_dump_with_no_function(tmp_path):
    (tmp_path / "empty.dump").write_text("llc: nothing was printed\n")
    assert "no whole function" in only_gap(cli_json("check", tmp_path))


@pytest.mark.llvm
def test_an_ignored_error_does_not_hide_what_it_keeps_from_llvm():
    text = run(GFX900, "@g = global i32 1.5 ; amdgpu-ls: ignore[llvm, operand]\n" + KERNELS)
    for options in ("--audit", "--no-audit"):
        assert "refuses other code" in only_gap(findings(text, options))


@pytest.mark.llvm
def test_a_template_that_llvm_cannot_read_is_not_said_to_be_broken():
    text = run(f"sed s/VALUE/1/ %s | {GFX900} #", "@g = global i32 VALUE\n" + KERNELS)
    assert "edits the file first" in only_gap(findings(text, "--select", "hazard"))


def test_a_folder_with_no_files_is_wrong_use(tmp_path):
    (tmp_path / "notes.txt").write_text("")
    result = cli("check", DUMP, tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{tmp_path}: there is no .ll" in result.stderr


def test_a_folder_that_is_all_excluded_is_mentioned(tmp_path):
    (tmp_path / "amdgpu-ls.toml").write_text('exclude = ["*.ll"]')
    (tmp_path / "a.ll").write_text("")
    assert "excludes all of it" in cli("check", tmp_path).stderr


@pytest.mark.llvm
def test_a_flag_that_only_turns_off_a_pass_excuses_no_failure():
    (found,) = cli_json("check", CASES / "defaults" / "kept-flag.ll")
    assert (found["code"], found["severity"], found["line"]) == ("llvm", "error", 3)


@needs_shell
@pytest.mark.llvm
@pytest.mark.parametrize("script", ["kill -SEGV $$", "echo 'LLVM ERROR: broken' >&2; exit 1"])
def test_a_code_generator_that_fails_on_everything_is_one_error(tmp_path, script):
    llc = compiling(tmp_path, script)
    error, rest = findings(run(f"{GFX900} -O1"), "--llvm", llc.folder)
    assert (error["code"], error["severity"], rest["code"]) == ("llvm", "error", "not-checked")
    assert "even with no function" in error["message"]


@needs_shell
@pytest.mark.llvm
@pytest.mark.parametrize("victim", ["pre-isel", "print-after"])
@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_a_killed_process_is_tried_again(tmp_path, victim, signal):
    script = f'case "$*" in *{victim}*) mkdir "$here/killed" 2>&- && kill -{signal} $$ ;; esac; {REAL}'
    llc = MockLlc(tmp_path, script)
    assert findings(run(GFX900), "--llvm", llc.folder) == []
    assert (llc.folder / "killed").exists()


@needs_shell
@pytest.mark.llvm
def test_being_killed_again_is_not_put_down_to_an_instruction(tmp_path):
    llc = compiling(tmp_path, f'grep -q "call.*workitem" "$input" && kill -KILL $$; {REAL}')
    code = "define amdgpu_kernel void @f() {\n  %id = call i32 @llvm.amdgcn.workitem.id.x()\n  ret void\n}\n"
    (found,) = findings(run(GFX900, code), "--llvm", llc.folder)
    assert (found["severity"], found["line"]) == ("error", 2)
    assert "killed from outside twice" in found["message"]


async def test_the_editor_gets_it_as_status():
    notices = []

    def prepare(client):
        client.feature("amdgpu-ls/llvmStatus")(lambda params: notices.append(list(params.notChecked)))

    capabilities = types.ClientCapabilities(experimental={"llvmStatus": True})
    async with start_editor({"llvm": "none"}, capabilities, prepare) as editor:
        file = editor.open(DUMP.read_text())
        assert await file.diagnostics() == []
        await eventually(lambda: notices and notices[-1])
        place = {"textDocument": {"uri": file.uri}, "position": {"line": 0, "character": 0}}
        status = await editor.client.protocol.send_request_async("amdgpu-ls/status", place)
        assert [(each.line, each.message) for each in status.notChecked] == [(1, *notices[-1])]
        assert "setting `mcpu`" in notices[-1][0]
        editor.client.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"llvm": "none", "mcpu": "gfx942"})
        )
        await eventually(lambda: not notices[-1])


async def test_an_editor_with_no_status_gets_one_message():
    async with start_editor({"llvm": "none"}, types.ClientCapabilities()) as editor:
        for _ in range(2):
            await editor.open(DUMP.read_text()).diagnostics()
        await eventually(lambda: sum("--mcpu" in each.message for each in editor.client.log_messages) == 2)
        assert sum("--mcpu" in each.message for each in editor.client.messages) == 1
