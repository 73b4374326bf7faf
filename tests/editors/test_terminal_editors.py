"""Neovim and Helix, set up with the very lines in docs/editors.md. Both count columns in UTF-8."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.editors.programs import PROJECT, program

pytestmark = pytest.mark.editors

PATIENCE_SECONDS = 90
# The misspelt name comes after characters of two, three and four bytes.
SHADER = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -
define amdgpu_ps float @shade(float %gain) {
  %"größe→𝑥" = fadd float %gian, 1.0 ; é
  %quad = call float @llvm.amdgcn.wqm.f32(float %"größe→𝑥")
  ret float %quad
}
"""
MACHINE_CODE = (PROJECT / "examples" / "negated-mask.mir").read_text(encoding="utf-8")


def documented(language):
    manual = (PROJECT / "docs" / "editors.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "shader.ll").write_text(SHADER, encoding="utf-8")
    (tmp_path / "branch.mir").write_text(MACHINE_CODE, encoding="utf-8")
    homes = {
        f"XDG_{kind}_HOME": str(tmp_path / kind.lower()) for kind in ("CONFIG", "STATE", "CACHE", "DATA")
    }
    path = os.pathsep.join(
        [str(PROJECT / ".venv" / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return os.environ | homes | {"PATH": path, "LC_ALL": "C.UTF-8"}


def test_neovim(tmp_path, environment):
    [setup] = documented("lua")
    (tmp_path / "init.lua").write_text(setup)
    command = [
        program("nvim"),
        "--headless",
        "-n",
        "-u",
        "init.lua",
        "-l",
        Path(__file__).with_name("neovim.lua"),
    ]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "shader.ll").read_text(encoding="utf-8") == SHADER.replace("%gian", "%gain")
    assert "$vcc_lo = S_AND_B32 $exec_lo, $vcc_lo" in (tmp_path / "branch.mir").read_text()


class Terminal:
    def __init__(self, folder, environment):
        self._options = {"cwd": folder, "env": environment, "text": True}

    def tmux(self, *arguments):
        return subprocess.check_output(
            [program("tmux"), "-u", "-S", "tmux.socket", *arguments], **self._options
        )

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(pattern, screen := self.tmux("capture-pane", "-p"))):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{screen}"
            time.sleep(0.1)
        return found


@pytest.fixture
def helix(tmp_path, environment):
    folder = tmp_path / "config" / "helix"
    folder.mkdir(parents=True)
    for name, text in zip(("languages.toml", "config.toml"), documented("toml"), strict=True):
        (folder / name).write_text(text)
    terminal = Terminal(tmp_path, environment)
    terminal.tmux("new-session", "-d", "-x", "170", "-y", "40", program("hx"), "shader.ll:3:29")
    yield terminal
    terminal.tmux("kill-server")


def test_helix(tmp_path, helix):
    helix.wait_for("Did you mean `%gain`|did you mean `%gain`")
    helix.type("Space", "a")
    helix.wait_for("Preview: ")
    helix.type("Enter")
    helix.wait_for("%gain, 1.0 +needs wqm")
    helix.type(":write", "Enter")
    helix.wait_for("written")
    assert (tmp_path / "shader.ll").read_text(encoding="utf-8") == SHADER.replace("%gian", "%gain")
    helix.type("Space", "k")
    helix.wait_for("whole quad mode")

    helix.type("C-c", ":open branch.mir:12:6", "Enter")
    helix.wait_for(r"(?s)also tests lanes.*lgkmcnt\(0\)")
    helix.type("Space", "a")
    helix.wait_for("Preview: AND")
    helix.type("Down", "Enter")
    helix.wait_for(r"(?s)S_AND_B32 \$exec_lo.*amdgpu-ls-preview")
