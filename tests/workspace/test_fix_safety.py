"""Which fixes apply unasked, and how the user learns of the others."""

import json
from urllib.parse import unquote

import pytest

from amdgpu_ls.rules.rule import all_rules
from tests.support.cases import CASES
from tests.support.commands import cli
from tests.support.samples import LATE_WAIT
from tests.support.snippets import alarms
from tests.workspace.previews.samples import NARROW_BALLOT

MISSPELT = NARROW_BALLOT.replace("gfx900", "gfx1030").replace("ret i64 %all", "ret i64 %alll")
KINDS = [(LATE_WAIT, "safe"), (NARROW_BALLOT, "unsafe"), (MISSPELT, "guess")]
each_kind = pytest.mark.parametrize(("text", "safety"), KINDS, ids=[safety for _, safety in KINDS])


def check(text, *options):
    return cli("check", "--llvm", "none", *options, "-", stdin=text)


@each_kind
def test_each_flag_applies_its_kinds(text, safety):
    assert (check(text, "--fix").stdout != text) == (safety == "safe")
    assert (check(text, "--fix", "--unsafe-fixes").stdout != text) == (safety != "guess")


@each_kind
def test_every_format_names_the_kind(text, safety):
    (item,) = json.loads(check(text, "--format", "json").stdout)
    assert item["fix"]["safety"] == safety
    (result,) = json.loads(check(text, "--format", "sarif").stdout)["runs"][0]["results"]
    assert result["properties"]["fix"] == item["fix"]
    label = f"fix: {item['fix']['title']} ({safety})"
    assert label in check(text).stdout
    assert label in unquote(check(text, "--format", "github").stdout)


def test_the_summary_counts_what_each_flag_would_mend(tmp_path):
    for name, text in {
        "a.mir": LATE_WAIT,
        "b.ll": NARROW_BALLOT,
        "c.ll": NARROW_BALLOT,
        "d.ll": MISSPELT,
    }.items():
        (tmp_path / name).write_text(text)
    offers = ("--fix has a safe fix for 1 finding.", "--fix --unsafe-fixes has a fix for 2 findings;")

    def offered(*options):
        summary = cli("check", "--llvm", "none", *options, tmp_path).stderr
        return [offer in summary for offer in offers]

    assert offered() == [True, True]
    assert offered("--fix") == [False, True]
    assert offered("--fix", "--unsafe-fixes") == [False, False]


def test_unsafe_fixes_alone_is_wrong_use():
    result = check(NARROW_BALLOT, "--unsafe-fixes")
    assert (result.exit_code, "goes with --fix" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "name", ["guarded-store.mir", "store-after-branch.mir", "narrow-ballot-any.ll", "narrow-ballot-first.ll"]
)
def test_fix_leaves_what_it_might_get_wrong(name):
    text = (CASES / "defaults" / name).read_text()
    assert check(text, "--fix").stdout == text


def test_in_the_manual_only_waits_and_wait_states_are_safe():
    examples = (
        block.partition("\n")[2]
        for rule in all_rules().values()
        for block in rule.documentation.split("```")[1::2]
    )
    found = [each for text in examples if "RUN:" in text for each in alarms(text) if each.fix]
    safe = {each.code for each in found if each.fix.safety == "safe"}
    assert safe == {"missing-wait", "hazard", "wait-in-terminators"}


@each_kind
async def test_the_editor_offers_each_kind_and_prefers_only_safe_ones(editor, text, safety):
    file = editor.open(text)
    (found,) = await file.diagnostics()
    actions = await file.actions(text.split("\n")[found.range.start.line])
    (action,) = [each for each in actions if each.edit and each.diagnostics and "gnore" not in each.title]
    assert action.is_preferred == (safety == "safe")
    file.close()
