import importlib.util
import shutil
import subprocess

import pytest

from tests.support.cases import CASES
from tests.support.commands import assert_llvm_accepts, cli, cli_json, llc, llvm_tool
from tests.workspace.previews.samples import LOOP, SHADERS

needs_embedded = pytest.mark.skipif(not importlib.util.find_spec("llvmlite"), reason="needs llvmlite")


def run(text, *options):
    return cli("run", "-", *options, stdin=text)


def changed_lines(diff):
    return [line for line in diff.splitlines()[2:] if line[0] in "+-"]


def test_a_built_in_pass_needs_no_llvm_and_keeps_the_file_as_it_was_saved():
    clean = run(SHADERS, "--pass", "whole-quad-mode", "--llvm", "none").stdout
    assert clean.count("S_WQM_B64") == 2
    assert "; größe" in clean
    saved = ("\ufeff" + SHADERS.replace("\n", "\r\n")).encode()
    assert (
        run(saved, "--pass", "whole-quad-mode").stdout_bytes
        == ("\ufeff" + clean.replace("\n", "\r\n")).encode()
    )


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@pytest.mark.parametrize("text", [SHADERS, SHADERS.replace("\n", "\r\n"), SHADERS.removesuffix("\n...\n")])
def test_the_diff_is_a_patch(tmp_path, text):
    file = tmp_path / "a.mir"
    file.write_bytes(text.encode())
    diff = cli("run", "--pass", "whole-quad-mode", "--diff", file).stdout_bytes
    assert file.read_bytes() == text.encode()
    subprocess.run(["patch", "--binary", "-s", file], input=diff, check=True)
    assert file.read_bytes() == run(text, "--pass", "whole-quad-mode").stdout_bytes


def test_one_function_and_the_reasons():
    result = run(SHADERS, "--pass", "whole-quad-mode", "--function", "second", "--why")
    assert "= WQM %sum" in result.stdout
    assert "= WQM %b" not in result.stdout
    line = SHADERS[: SHADERS.index("= WQM %b")].count("\n") + 1
    assert f"-:{line}: whole-quad-mode: " in result.stderr


def test_a_pass_that_does_not_apply_says_so():
    result = run(SHADERS, "--pass", "hazard-waits")
    assert (result.exit_code, result.stdout) == (0, SHADERS)
    assert "hazard-waits does not apply to `first` and 1 more" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pass", "whole-quad-mod"], "did you mean `whole-quad-mode`"),
        (["--pass", "si-wqm"], "needs LLVM"),
        (["--pass", "merge-waits", "--function", "frist"], "did you mean `first`"),
        (["--pass", "merge-waits", "--configuration", "gfx1100"], "it has `gfx900`"),
        (["--pass", "dot-machine-cfg"], "writes or reads files"),
        (["--pass", "function(instcombine,dot-cfg)"], "writes or reads files"),
        (["--pass", "insert-gcov-profiling"], "writes or reads files"),
        (["--pass", "-load=x.so"], "not the name of a pass"),
        ([], "Give --pass"),
    ],
)
def test_wrong_use(options, message):
    result = run(SHADERS, "--llvm", "none", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_dump_is_refused_and_never_fixed(tmp_path):
    dump = tmp_path / "a.dump"
    dump.write_text(text := "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n")
    for command in (["run", "--pass", "merge-waits"], ["pipeline"]):
        result = cli(*command, dump)
        assert result.exit_code == 2
        assert "cannot run on a dump" in result.stderr
    assert cli("check", "--fix", dump).exit_code == 0
    assert dump.read_text() == text


@pytest.mark.llvm
class TestWithLlvm:
    def test_a_machine_pass_and_the_run_line_give_what_llc_gives(self):
        expected = llc(SHADERS, "-run-pass=si-wqm").stdout
        assert run(SHADERS, "--pass", "si-wqm").stdout == expected
        assert run(SHADERS, "--run-line").stdout == expected
        crlf = run(SHADERS.replace("\n", "\r\n"), "--pass", "si-wqm").stdout_bytes
        assert crlf == expected.replace("\n", "\r\n").encode()

    def test_ir_passes_give_what_opt_gives(self):
        flags = ["-S", "-mtriple=amdgcn", "-mcpu=gfx900", "-passes=function(instcombine),globaldce"]
        assert (
            run(LOOP, "--pass", "instcombine,globaldce").stdout == llvm_tool("opt", *flags, text=LOOP).stdout
        )

    @pytest.mark.parametrize("llvm", ["auto", pytest.param("embedded", marks=needs_embedded)])
    def test_a_diff_shows_only_what_the_pass_did(self, llvm):
        diff = run(LOOP, "--pass", "instcombine", "--function", "other", "--diff", "--llvm", llvm).stdout
        assert changed_lines(diff) == ["-  %twice = mul i32 %n, 2", "+  %twice = shl i32 %n, 1"]

    def test_mir_with_no_registers_for_its_stack_is_told_so(self):
        assert (
            "set `isEntryFunction`"
            in run((CASES / "core" / "wqm-needs.mir").read_text(), "--assembly").stderr
        )

    def test_assembly(self):
        assert run(LOOP, "--assembly").stdout == llc(LOOP).stdout
        assert run(SHADERS, "--pass", "whole-quad-mode", "--assembly").stdout.count("s_wqm_b64") == 2

    def test_a_mixed_list_can_go_from_ir_to_mir(self):
        result = run(LOOP, "--pass", "instcombine,register-coalescer,whole-quad-mode,dead-mi-elimination")
        assert "S_WQM_B64" in result.stdout
        assert "all passes before it ran too" in result.stderr
        assert_llvm_accepts("# RUN: llc -mcpu=gfx900\n" + result.stdout)

    @pytest.mark.parametrize(
        ("text", "typo", "meant"), [(SHADERS, "si-wqn", "si-wqm"), (LOOP, "sroaa", "sroa")]
    )
    def test_an_unknown_pass_gets_the_nearest(self, text, typo, meant):
        result = run(text, "--pass", typo)
        assert result.exit_code == 2
        assert f"did you mean `{meant}`" in result.stderr

    def test_llvms_failure_is_one_line(self):
        result = run(LOOP.replace("%n, 2", "%nope, 2"), "--pass", "sroa")
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert "%nope" in result.stderr

    def test_the_run_line_cannot_write_files(self, tmp_path):
        result = run(LOOP.replace("%s", f"-time-trace -time-trace-file={tmp_path}/t %s", 1), "--run-line")
        assert "s_wqm_b64" in result.stdout
        assert "-time-trace-file" in result.stderr
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize("llvm", ["auto", pytest.param("embedded", marks=needs_embedded)])
    def test_the_pipeline_has_ir_and_machine_passes_in_order(self, llvm):
        steps = cli_json("pipeline", "-", "--function", "quad", "--llvm", llvm, stdin=LOOP)
        diffs = {step["pass"]: step["diff"] for step in steps}
        wanted = ["early-cse", "structurizecfg", "si-annotate-control-flow", "amdgpu-isel", "si-wqm"]
        assert [name for name in diffs if name in wanted] == wanted
        assert "-  %same = add i32 %n, 0" in diffs["early-cse"]
        assert "+  $exec = S_WQM_B64" in diffs["si-wqm"]

    def test_instance_numbers_are_those_of_stop_after(self):
        steps = cli_json("pipeline", "-", "--function", "quad", stdin=LOOP)
        last = [step["pass"] for step in steps if step["pass"].startswith("virtregrewriter")][-1]
        assert "noVRegs:         true" not in llc(LOOP, f"-stop-before={last}").stdout
        assert "noVRegs:         true" in llc(LOOP, f"-stop-after={last}").stdout
        resumed = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=virtregrewriter %s\n"
        resumed += llc(LOOP, "-stop-after=virtregrewriter").stdout
        assert last in [step["pass"] for step in cli_json("pipeline", "-", stdin=resumed)]

    def test_one_step_on_two_processors(self):
        shown = cli(
            "pipeline", "-", "--function", "quad", "--step", "si-wqm", "--versus-mcpu", "gfx1100", stdin=LOOP
        )
        assert any(
            "S_WQM_B64" in row and "| " in row and "S_WQM_B32" in row for row in shown.stdout.splitlines()
        )

    @needs_embedded
    def test_two_llvms(self):
        (item,) = cli_json("pipeline", "-", "--function", "other", "--versus-llvm", "embedded", stdin=LOOP)
        assert ["embedded" in side["label"] for side in item["sides"]] == [False, True]
        assert all("v_lshlrev_b32" in side["text"] for side in item["sides"])
