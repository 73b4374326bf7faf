"""A long function's IR is printed only around the passes that say that they changed it."""

import pytest

from amdgpu_ls.llvm.codegen import pipeline
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.previews.compilation import Compilation
from benchmarks.inputs import generate
from benchmarks.inputs.ir import Ir
from benchmarks.inputs.writer import Shape
from tools.corpus import opened

pytestmark = pytest.mark.llvm


def traced(monkeypatch, few_lines):
    monkeypatch.setattr(pipeline, "_FEW_LINES", few_lines)
    start = Compilation.of(opened(generate(Ir, Shape(1, 50)).text, "a.ll"), "f0")
    found = pipeline.pipeline_of(choose_llvm("auto", Language.MIR), start.excerpt, "f0", start.configuration)
    return found.steps, list(found.ran), found.failure


def test_the_steps_are_those_of_printing_after_every_pass(monkeypatch):
    assert traced(monkeypatch, 0) == traced(monkeypatch, 1000)


def test_each_step_has_a_name_of_its_own(monkeypatch):
    names = [step.name for step in traced(monkeypatch, 0)[0]]
    assert len(set(names)) == len(names)
    assert names.index("lcssa-for-licm") < names.index("sink") < names.index("lcssa")


def test_a_pass_that_does_not_report_its_change_is_still_named(monkeypatch):
    steps, *_ = expected = traced(monkeypatch, 1000)
    assert "sink" in [step.name for step in steps]
    honest = pipeline._idle_passes
    monkeypatch.setattr(pipeline, "_idle_passes", lambda *given: honest(*given) | {"sink"})
    assert traced(monkeypatch, 0) == expected
