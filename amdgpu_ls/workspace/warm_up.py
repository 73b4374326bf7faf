"""Loads the rules, grammars and tables, which are otherwise loaded on first use."""

from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.settings import Settings

_SAMPLE = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=branch-relaxation
--- |
  define amdgpu_kernel void @sample() {
    %lane = call i32 @llvm.amdgcn.workitem.id.x()
    ret void
  }
...
---
name: sample
body: |
  bb.0:
    $vgpr0 = V_MOV_B32_e32 0, implicit $exec
    S_ENDPGM 0
...
"""


def warm_up() -> None:
    Document("sample.mir", _SAMPLE, Language.MIR, Settings()).check()
