"""SARIF 2.1.0, for code scanning."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from amdgpu_ls import __version__
from amdgpu_ls.cli.formats.json import fix_object
from amdgpu_ls.cli.terminal import printable
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.commands.checking import FileReport

Object = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_LINK_SYNTAX = re.compile(r"[\\\[\]]")


def write(reports: Iterable[FileReport]) -> None:
    reports = list(reports)
    rules = [_rule(rule) for rule in all_rules().values()]
    # Some codes, such as `internal-error`, are about the run and have no rule.
    others = sorted({item.code for report in reports for item in report.items} - all_rules().keys())
    rules += [{"id": code} for code in others]
    indexes = {rule["id"]: index for index, rule in enumerate(rules)}
    invocation = {
        "executionSuccessful": not any(report.error for report in reports),
        "toolExecutionNotifications": [each for report in reports for each in _notifications(report)],
    }
    run = {
        "tool": {"driver": {"name": "amdgpu-ls", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "originalUriBaseIds": {_ROOT: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "invocations": [invocation],
        "results": [_result(r, item, indexes[item.code]) for r in reports for item in r.items],
    }
    click.echo(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2))


def _rule(rule: Rule) -> Object:
    return {
        "id": rule.code,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": dict.fromkeys(("text", "markdown"), rule.documentation.strip()),
        "defaultConfiguration": {"level": _level(rule.severity)},
    }


def _result(report: FileReport, item: Diagnostic, rule_index: int) -> Object:
    file = report.name
    related = [(file, span, why) for span, why in item.related]
    for source, why in report.sources.get(item.span, ()):
        column = max(source.column - 1, 0)
        path = source.found_from(Path(file).parent) or source.file
        related.append((str(path), Span.on_line(source.line - 1, column, column), f"{why} {source}"))
    return {
        "ruleId": item.code,
        "ruleIndex": rule_index,
        "level": _level(item.severity),
        "message": _message(item.message),
        "locations": [_location(file, item.span)],
        "relatedLocations": [
            {"id": number, **_location(where, span), "message": _message(why)}
            for number, (where, span, why) in enumerate(related, 1)
        ],
        # Not under `fixes`, which has no place for safety, so that a viewer would apply any of them.
        **({"properties": {"fix": fix_object(item.fix)}} if item.fix else {}),
    }


def _notifications(report: FileReport) -> Iterator[Object]:
    place = {"physicalLocation": {"artifactLocation": _artifact(report.name)}}
    if report.error:
        yield {"level": "error", "message": _message(report.error), "locations": [place]}


def _level(severity: Severity) -> str:
    return severity.value if severity.is_alarm else "note"


def _message(text: str) -> Object:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    text = "\n".join(map(printable, text.split("\n"))).replace("{", "{{").replace("}", "}}")
    return {"text": _LINK_SYNTAX.sub(r"\\\g<0>", text) if "](" in text else text}


def _location(file: str, span: Span) -> Object:
    names = ("startLine", "startColumn", "endLine", "endColumn")
    region = {name: value + 1 for name, value in zip(names, span, strict=True)}
    return {"physicalLocation": {"artifactLocation": _artifact(file), "region": region}}


def _artifact(file: str) -> Object:
    """From the current folder where the file is below it, as code scanning needs."""
    path = Path(os.path.normpath(Path.cwd() / file))
    if not path.is_relative_to(Path.cwd()):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(path.relative_to(Path.cwd()).as_posix())), "uriBaseId": _ROOT}
