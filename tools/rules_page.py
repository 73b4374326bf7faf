"""Writes docs/rules.md, and the codes in the extension's settings: `python -m tools.rules_page`."""

import json
import re
from pathlib import Path

from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule, all_rules

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
MANIFEST = Path(__file__).parents[1] / "editors" / "vscode" / "package.json"
_INTRODUCTION = """\
<!-- Generated from amdgpu_ls/rules by `python -m tools.rules_page`. -->
# Rules

`amdgpu-ls rule CODE` shows the same text. The tests check that each wrong example draws its code and no
other, and that each right one is clean. [Commands and settings](commands.md) tells how to turn a code off.

| Code | Severity | Fault |
|---|---|---|
"""
_HEADING_OR_LISTING = re.compile(r"^```.*?^```|^(?=## )", re.MULTILINE | re.DOTALL)


def page() -> str:
    rules = sorted(all_rules().values(), key=lambda rule: ([*Severity].index(rule.severity), rule.code))
    rows = "".join(
        f"| [`{rule.code}`](#{rule.code}) | {rule.severity} | {rule.summary} |\n" for rule in rules
    )
    return _INTRODUCTION + rows + "".join(map(_section, rules))


def manifest() -> str:
    declared = json.loads(MANIFEST.read_text("utf-8"))
    for name in ("select", "ignore"):
        setting = declared["contributes"]["configuration"]["properties"][f"amdgpu-ls.{name}"]
        setting["items"] = {"type": "string", "enum": sorted(all_rules())}
    return json.dumps(declared, indent=2, ensure_ascii=False) + "\n"


def _section(rule: Rule) -> str:
    one_level_down = _HEADING_OR_LISTING.sub(lambda found: found[0] or "#", rule.documentation.strip())
    return f"\n## {rule.code}\n\n{one_level_down}\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
    MANIFEST.write_text(manifest(), "utf-8")
