"""Every rule of the tables, by the examples in pairs.txt, and against llc's own passes."""

import re
from pathlib import Path

import pytest

from amdgpu_ls.analysis.hazards import hazards
from amdgpu_ls.analysis.hazards.tables import RULES
from amdgpu_ls.text.buffer import edited
from tests.analysis.hazards.programs import POOLS, program
from tests.analysis.hazards.shorthand import HAZARD_PASSES, after_llc, hazards_in, late
from tests.support.snippets import document

_TEXT = (Path(__file__).parent / "pairs.txt").read_text()
EXAMPLES = re.findall(r"^== (.*?)(?: -run-pass=(\S+))?: (.*)\n((?:.+\n)+)", _TEXT, re.MULTILINE)
each_example = pytest.mark.parametrize(
    ("cpu", "llc_pass", "rule", "lines"), EXAMPLES, ids=[f"{cpu}: {rule}" for cpu, _, rule, _ in EXAMPLES]
)


def without(signs, lines, cpu):
    kept = [line.lstrip("+-> ") for line in lines.splitlines() if line[0] not in signs]
    return late("bb.0:\n" + "\n".join(line if line.endswith(":") else f"  {line}" for line in kept), cpu)


def contexts(text):
    opened = document(text)
    return [opened.context(section) for section in opened.source.functions() if section.name.startswith("f")]


def outlines(text):
    """Opcodes and numbers, less the wait that llc's counter pass puts at the top of a callee."""
    return [
        [
            (each.name, *(operand.value for operand in each.explicit))
            for each in context.function.instructions
            if each.name != "S_WAITCNT"
        ]
        for context in contexts(text)
        if context.function.blocks and hasattr(context.function, "headers")
    ]


def test_every_rule_has_an_example():
    assert {rule for _, _, rule, _ in EXAMPLES} == {rule.name for rule in RULES}


@each_example
def test_the_fix_is_the_remedy(cpu, llc_pass, rule, lines):
    wrong, right = without("+", lines, cpu), without("-", lines, cpu)
    assert [hazard.rule.name for hazard in hazards(contexts(wrong)[0])] == [rule]
    [found] = hazards_in(wrong)
    assert edited(wrong, found.fix_edits()) == right
    assert not hazards_in(right)


@pytest.mark.llvm
@each_example
def test_llc_adds_the_same_remedy(cpu, llc_pass, rule, lines):
    mended = after_llc(without("+>", lines, cpu), llc_pass or HAZARD_PASSES)
    assert outlines(mended) == outlines(without("-", lines, cpu))


@pytest.mark.llvm
@pytest.mark.parametrize(("cpu", "mattr"), POOLS)
@pytest.mark.slow
def test_random_code_is_quiet_after_llc_and_legal_after_the_fixes(cpu, mattr):
    text = program(0, cpu, mattr, functions=60)
    assert not hazards_in(after_llc(text))
    fixed = edited(text, [edit for found in hazards_in(text) for edit in found.fix_edits()])
    assert not hazards_in(after_llc(fixed, "none"))
