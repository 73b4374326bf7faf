"""The names that FileCheck lines can refer to: functions, globals and captured variables."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.names import GLOBAL_NAME, unquoted
from amdgpu_ls.syntax.section import Kind, Section

_CAPTURE = re.compile(r"\[\[(?:#(?:%[#.\w]+,)?[ \t]*)?(\$?\w+)[ \t]*:")


class CheckNames(NamedTuple):
    symbols: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()


def check_names(sections: Iterable[Section]) -> CheckNames:
    found = [_names_in(section) for section in sections]
    return CheckNames(*(frozenset().union(*column) for column in zip(*found, strict=True)))


@analysis
def _names_in(section: Section) -> CheckNames:
    symbols = [section.name] if section.is_function else []
    if section.kind is Kind.IR_GLOBALS:
        symbols = [*map(unquoted, GLOBAL_NAME.findall("\n".join(section.code.lines)))]
    variables = _CAPTURE.findall("\n".join(section.lines)) if section.has_any("[[") else ()
    return CheckNames(frozenset(symbols), frozenset(variables))
