"""`amdgpu-ls.toml`, `--select` and `--ignore`."""

import pytest
from lsprotocol import types

from tests.support.commands import cli, cli_json
from tests.support.editor import eventually, start_editor
from tests.support.samples import LATE_WAIT, SYNTAX, TWO_FAULTS, UNKNOWN, case, codes, found, saved


@pytest.mark.parametrize(
    ("project", "options", "expected"),
    [
        ("", [], [UNKNOWN, SYNTAX]),
        ("", ["--select", "syntax,operand"], [SYNTAX]),
        ("", ["--ignore", "syntax", "--ignore", "unknown-name"], []),
        ('ignore = ["syntax"]', [], [UNKNOWN]),
        ('\ufeffselect = ["syntax"]\r\n', [], [SYNTAX]),
        ('ignore = ["syntax"]', ["--ignore", "unknown-name"], []),
        ('ignore = ["syntax"]', ["--select", "syntax"], [SYNTAX]),
    ],
)
def test_codes_are_chosen_by_the_project_and_then_by_the_user(tmp_path, project, options, expected):
    saved(tmp_path / "amdgpu-ls.toml", project)
    assert found(saved(tmp_path / "deep" / "er" / "a.ll", TWO_FAULTS), *options) == expected


def test_the_nearest_file_alone_counts_and_standard_input_is_in_the_current_folder(tmp_path, monkeypatch):
    saved(tmp_path / "amdgpu-ls.toml", 'ignore = ["syntax"]')
    saved(tmp_path / "sub" / ".amdgpu-ls.toml", 'ignore = ["unknown-name"]')
    monkeypatch.chdir(tmp_path / "sub")
    saved(tmp_path / "a.ll", TWO_FAULTS)
    assert found("../a.ll") == [UNKNOWN]
    assert found("-", stdin=TWO_FAULTS) == [SYNTAX]


def test_excluded_files_are_neither_checked_nor_fixed(tmp_path):
    saved(tmp_path / "amdgpu-ls.toml", 'exclude = ["build", "./old/*.mir", "*.gen.mir", "!keep.gen.mir"]')
    excluded = [saved(tmp_path / name, LATE_WAIT) for name in ("x/build/a.mir", "old/a.mir", "x/a.gen.mir")]
    kept = [saved(tmp_path / name, LATE_WAIT) for name in ("keep.gen.mir", "x/old/a.mir")]
    assert [each["file"] for each in cli_json("check", "--llvm", "none", tmp_path)] == list(map(str, kept))
    named = cli("check", "--llvm", "none", "--fix", "--unsafe-fixes", excluded[0])
    assert (named.exit_code, excluded[0].read_text()) == (0, LATE_WAIT)
    assert "amdgpu-ls.toml excludes it" in named.stderr


def test_the_target_holds_for_every_command_and_an_option_beats_it(tmp_path):
    saved(tmp_path / "amdgpu-ls.toml", 'mcpu = "gfx1201"')
    path = saved(tmp_path / "a.mir", case("core/wqm-needs.mir"))
    assert "gfx1201" in cli("explain", path).stdout
    assert "gfx1201" not in cli("explain", "--mcpu", "gfx1030", path).stdout


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ('llvm = "./bin"', "`llvm` is each user's own choice"),
        ("trusted = true", "`trusted` is each user's own choice"),
        ('ignroe = ["syntax"]', "Did you mean `ignore`?"),
        ('ignore = ["hazards"]', "Did you mean `hazard`?"),
        ('ignore = "hazard"', "must be a list of codes"),
        ("select = [1]", "must be a list of codes"),
        ('exclude = "build"', "must be a list of strings"),
        ('exclude = ["[z-a]"]', "`exclude` has a wrong pattern"),
        ('mcpu = "gfx9000"', "no AMDGPU processor"),
        ('mattr = "+a -load=x"', "no list of target features"),
        ("ignore = [", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        (b"# \xe9", "not UTF-8"),
    ],
)
def test_wrong_settings_stop_with_the_cause(tmp_path, project, words):
    settings = saved(tmp_path / "amdgpu-ls.toml", project)
    for command in ("check", "explain"):
        result = cli(command, saved(tmp_path / "a.ll", TWO_FAULTS))
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"{settings}: " in result.stderr
        assert words in result.stderr


def test_an_unknown_code_in_an_option_is_wrong_use():
    result = cli("check", "--ignore", "sintax", "-", stdin="")
    assert result.exit_code == 2
    assert "Did you mean `syntax`?" in result.stderr


@pytest.mark.slow
async def test_the_server_follows_the_projects_file_and_the_editors_settings(tmp_path):
    project = saved(tmp_path / "amdgpu-ls.toml", 'ignore = ["syntax"]')
    async with start_editor({"ignore": ["unknown-name"]}) as editor:
        text = TWO_FAULTS + "define void @g() {\n  ret void\n  ret void\nb:\n}\n"
        file = editor.open(text, uri=(tmp_path / "a b.ll").as_uri())
        assert set(codes(await file.diagnostics())) == {"control-flow"}
        saved(project, 'exclude = ["a b.ll"]')
        await file.diagnostics(until=lambda now: now == [])
        saved(project, "exclude = 1")
        await file.diagnostics(until=lambda now: "syntax" in codes(now))
        (message,) = await eventually(lambda: editor.client.messages)
        assert message.type == types.MessageType.Warning
        assert "amdgpu-ls.toml: the setting 'exclude'" in message.message
