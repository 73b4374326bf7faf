"""What the .vsix holds."""

import json
import re
import subprocess
import zipfile
from dataclasses import fields
from pathlib import Path

import pytest
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from amdgpu_ls import __version__
from amdgpu_ls.discovery import collect
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.workspace.settings import Settings
from tests.editors.programs import EXTENSION, PROJECT, built_vsix, program
from tests.support.editor import Editor

MANIFEST = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
IMPORT_ALL = """
import pkgutil, sys
sys.path.insert(0, sys.argv[1])
import amdgpu_ls
for module in pkgutil.walk_packages(amdgpu_ls.__path__, "amdgpu_ls."):
    try:
        __import__(module.name)
    except ModuleNotFoundError as error:  # what simulates needs NumPy, and the front ends import it late
        if error.name != "numpy" or module.name.startswith(("amdgpu_ls.server", "amdgpu_ls.cli")):
            raise
"""


def test_the_manifest_has_the_servers_version_and_settings():
    declared = {
        key.removeprefix("amdgpu-ls."): value["default"]
        for key, value in MANIFEST["contributes"]["configuration"]["properties"].items()
    }
    known = {
        re.sub("_(.)", lambda found: found[1].upper(), each.name): json.loads(
            json.dumps(getattr(Settings(), each.name))
        )
        for each in fields(Settings)
        if each.name not in ("hints", "trusted")
    }
    known |= {f"hints.{group.name}": group.is_on for group in collect("amdgpu_ls.ide.hints", "GROUP")}
    assert declared == known | {"python": "", "colorLaneModes": True}
    assert MANIFEST["version"] == __version__


def test_the_settings_list_every_code():
    """`python -m tools.rules_page` writes them."""
    for name in ("select", "ignore"):
        setting = MANIFEST["contributes"]["configuration"]["properties"][f"amdgpu-ls.{name}"]
        assert setting["items"]["enum"] == sorted(all_rules())


@pytest.fixture(scope="module")
def bundled_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    with zipfile.ZipFile(built_vsix()) as vsix:
        vsix.extractall(folder)
    return folder / "extension" / "dist" / "server"


@pytest.mark.editors
def test_nothing_in_it_is_for_one_platform(bundled_server):
    assert [
        file for file in bundled_server.rglob("*") if file.suffix in (".so", ".pyd", ".dylib", ".dll", ".pyc")
    ] == []


@pytest.mark.editors
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
async def test_the_server_needs_nothing_but_python(bundled_server, version):
    python = [program(f"python{version}"), "-I", "-S", "-B"]
    subprocess.run([*python, "-c", IMPORT_ALL, bundled_server / "libs"], check=True)
    client = await ClientServerConfig([*python, str(bundled_server / "run.py")]).start()
    editor = Editor(client)
    await client.initialize_session(
        types.InitializeParams(
            client_capabilities("visual-studio-code"), initialization_options={"llvm": "none"}
        )
    )
    try:
        file = editor.open((PROJECT / "examples" / "negated-mask.mir").read_text())
        assert [each.code for each in await file.diagnostics()] == ["missing-exec-mask"]
    finally:
        await client.shutdown_session()
        await client.stop()


IR = """\
; RUN: llc -mtriple=amdgcn < %s
; GFX9-NEXT: v_mov_b32 [[REG:v[0-9]+]], {{.*}}
; Note: prose
define amdgpu_ps <2 x i32> @"f;g"(ptr addrspace(1) %p) #0 {
entry:
  %v = fadd float 0x3FB99999A0000000, poison, !dbg !7
  br label %exit
}
"""
MIR = """\
# RUN: llc -run-pass=none %s
--- |
  define void @f(ptr "unclosed) { ret void }
...
---
name: kernel # why
liveins: [{ reg: '$vgpr0' }]
body: |
bb.0.entry:
    ; CHECK: $vgpr1 = COPY
    %0:vgpr_32 = V_MOV_B32_e32 -1, implicit-def $exec /* unclosed
...
---
tracksRegLiveness: true
"""
DUMP = """\
*** IR Dump After Sink (sink) ***
define void @f() {
# *** IR Dump After SI Whole Quad Mode (si-wqm) ***:
# Machine code for function f: NoPHIs
16B\t  $exec = S_WQM_B64 $exec
# End machine code for function f.
  unreachable
"""
SCOPES = {
    "ir": (IR, {"RUN:": "keyword", "%s": "variable", "GFX9-NEXT:": "storage", "[[REG:v[0-9]+]]": "variable", "{{.*}}": "string", " Note: prose": "comment", "amdgpu_ps": "storage", "i32": "support.type", '@"f;g"': "entity.name.function", "entry": "entity.name.label", "%exit": "entity.name.label", "fadd": "keyword", "0x3FB99999A0000000": "constant.numeric", "poison": "constant.language", "!dbg": "entity", "#0": "entity"}),
    "mir": (MIR, {"RUN:": "keyword", "@f": "entity.name.function", "kernel": "entity.name.function", " why": "comment", "reg": "entity.name.tag", "'$vgpr0'": "string", "bb.0.entry": "entity.name.label", "CHECK:": "storage", " $vgpr1 = COPY": "comment", "vgpr_32": "support.type", "V_MOV_B32_e32": "keyword", "-1": "constant.numeric", "implicit-def": "storage", "$exec": "variable", "tracksRegLiveness": "entity.name.tag"}),
    "dump": (DUMP, {"*** IR Dump After Sink (sink) ***": "markup.heading", "@f": "entity.name.function", "16B": "comment", "S_WQM_B64": "keyword", "unreachable": "keyword"}),
    "asm": (".LBB0_1:\n\ts_and_b64 exec, exec, s[0:1] ; why\n", {".LBB0_1": "entity.name.label", "s_and_b64": "keyword", "s[0:1]": "variable", " why": "comment"}),
}  # fmt: skip


@pytest.mark.editors
@pytest.mark.parametrize("grammar", SCOPES)
def test_highlighting(grammar):
    built_vsix()
    text, expected = SCOPES[grammar]
    command = [program("node"), Path(__file__).with_name("scopes.mjs"), EXTENSION, grammar]
    innermost = {
        token: scopes[-1]
        for token, scopes in json.loads(subprocess.check_output(command, input=text, text=True))
    }
    assert {token: innermost.get(token, "")[: len(scope)] for token, scope in expected.items()} == expected
