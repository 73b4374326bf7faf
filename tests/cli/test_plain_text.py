"""A file's names and comments stay text, wherever they are shown."""

import re
from io import StringIO

import pytest
from markdown_it import MarkdownIt

from amdgpu_ls.cli.main import main
from tests.support.commands import cli
from tests.support.samples import saved
from tests.support.snippets import ir, mir

ACTIVE = re.compile("\x1b[]c]|\x1b\\[2J|[\x07\x9b\u202e]")
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b\u202e"
MARKUP = "[a](command:x) ![b](http://h.invalid/i) <img src=x> ``` ` **c** http://h.invalid"


def shader(name):
    return ir(
        f"""
        define amdgpu_ps float @"{name}"(float %"{name}") {{
        "b{name}":
          %"v{name}" = call float @llvm.amdgcn.wqm.f32(float %"{name}") ; {name}
          ret float %"v{name}"
        }}
        define void @broken() {{
          call void @"no{name}"(i32 %"no{name}") ; {name}
          ret void
        }}
        """
    )


def machine(name):
    return mir(f'S_WAITCNT 0 ; {name}\nS_WAITCNT 0\n$sgpr0 = S_MOV_B32 &"{name}"\nS_ENDPGM 0, {name}')


class Terminal(StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "command",
    [
        *(f"check --llvm none --format {name}" for name in ("text", "json", "sarif", "github")),
        "check --llvm none --fix --unsafe-fixes",
        "explain",
        "graph",
        "explain --format json",
        "run --llvm none --pass merge-waits",
        "run --llvm none --pass merge-waits --diff",
        "run --llvm none --pass merge-waits --function missing",
        *(
            pytest.param(each, marks=pytest.mark.llvm)
            for each in ("check", "blame", "pipeline", "run --pass instcombine")
        ),
    ],
)
def test_no_command_lets_a_file_act_on_the_terminal(tmp_path, monkeypatch, command):
    monkeypatch.setattr("sys.stdout", terminal := Terminal())
    monkeypatch.setattr("sys.stderr", terminal)
    for suffix, text in (
        (".ll", shader(ESCAPES)),
        (".mir", machine(ESCAPES)),
        (".ll", shader(ESCAPES).partition("define void")[0]),
    ):
        with pytest.raises(SystemExit):
            main([*command.split(), str(saved(tmp_path / f"{ESCAPES}{suffix}", text))])
    assert terminal.getvalue()
    assert not ACTIVE.search(terminal.getvalue())


@pytest.mark.parametrize("make", [shader, machine])
async def test_a_name_in_a_hover_is_no_link_image_or_html(editor, make):
    file = editor.open(make(MARKUP))
    hovers = [await file.hover("[a]", nth) for nth in range(file.text.count("[a]"))]
    hovers += [
        await file.hover(word) for word in ("call float", "ret float", "S_MOV_B32") if word in file.text
    ]
    assert any(hovers)
    for text in hovers:
        tokens = [token for block in MarkdownIt().parse(text) for token in (block, *(block.children or ()))]
        assert not {"image", "html_inline", "html_block"} & {token.type for token in tokens}
        assert all(token.attrs["href"].startswith(file.uri) for token in tokens if token.type == "link_open")


@pytest.mark.llvm
@pytest.mark.parametrize("command", ["blame", "pipeline --list", "run --run-line", "run --assembly"])
def test_no_command_does_what_a_run_line_says(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    flags = saved(tmp_path / "flags", f"-info-output-file={tmp_path}/a -time-passes")
    writers = f"-o {tmp_path}/b @{flags} -time-trace -time-trace-file={tmp_path}/c -load={tmp_path}/d.so"
    run = f"; RUN: llc -mtriple=amdgcn -mcpu=gfx900 {writers} %s > {tmp_path}/e; touch {tmp_path}/f\n"
    result = cli(*command.split(), saved(tmp_path / "a.ll", run + "define void @f() {\n  ret void\n}\n"))
    assert result.exit_code == 0, result.stderr
    assert "d.so" not in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ll", "flags"]
