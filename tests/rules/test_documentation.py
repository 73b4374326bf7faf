"""Each rule's own examples are right."""

import re

import pytest

from amdgpu_ls.rules.rule import all_rules
from tests.support.commands import assert_llvm_accepts, cli, cli_json

# These come from compiling the example, or from LLVM itself.
NEED_LLVM = {"llvm", "cross-lane-op-moved", "wrong-value"}
CODES = [pytest.param(code, marks=[pytest.mark.llvm] * (code in NEED_LLVM)) for code in all_rules()]


def example(code, heading):
    part = all_rules()[code].documentation.partition(f"## {heading}\n")[2]
    return re.search(r"```(?:llvm|mir)\n(.*?)```", part, re.DOTALL)[1]


def codes_in(text, code):
    found = cli_json("check", "-", *([] if code in NEED_LLVM else ["--llvm", "none"]), stdin=text)
    return {
        item["code"] for item in found if item["severity"] in ("error", "warning") or item["code"] == code
    }


@pytest.mark.parametrize("code", CODES)
def test_the_wrong_example_draws_the_code_and_no_other(code):
    assert codes_in(example(code, "Wrong"), code) == {code}


@pytest.mark.parametrize("code", CODES)
def test_the_right_example_is_clean(code):
    assert codes_in(example(code, "Right"), code) == set()


@pytest.mark.llvm
@pytest.mark.parametrize("code", all_rules())
def test_llvm_accepts_the_right_example(code):
    assert_llvm_accepts(example(code, "Right"))


def test_the_command_lists_and_shows_rules():
    assert [line.split()[0] for line in cli("rule").stdout.splitlines()] == list(all_rules())
    assert "## Wrong" in cli("rule", "operand").stdout


def test_an_unknown_code_gets_the_nearest():
    result = cli("rule", "operands")
    assert result.exit_code == 2
    assert "Did you mean `operand`?" in result.stderr
