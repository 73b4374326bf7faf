"""One list, with lines and columns that count from 1."""

import json
from collections.abc import Iterable

import click

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Fix
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.commands.checking import FileReport


def write(reports: Iterable[FileReport]) -> None:
    click.echo(json.dumps([_with_source(r, item) for r in reports for item in r.items], indent=2))


def _with_source(report: FileReport, item: Diagnostic) -> dict[str, object]:
    locations = [location for location, _ in report.sources.get(item.span, ())]
    source = [{"file": each.file, "line": each.line, "column": each.column} for each in locations]
    return as_object(report.name, item) | ({"source": source} if source else {})


def as_object(file: str, item: Diagnostic) -> dict[str, object]:
    return {
        **_place(file, item.span),
        "severity": item.severity.value,
        "code": item.code,
        "message": item.message,
        "related": [{**_place(file, span), "message": message} for span, message in item.related],
        "fix": item.fix and fix_object(item.fix),
    }


def fix_object(fix: Fix) -> dict[str, object]:
    return {"title": fix.title, "safety": fix.safety.value}


def _place(file: str, span: Span) -> dict[str, object]:
    return {"file": file, **{name: value + 1 for name, value in span._asdict().items()}}
