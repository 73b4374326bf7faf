"""The processors, features and passes that a RUN line names, and that no known LLVM has."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from amdgpu_ls.isa.command_lines import may_be_pass, pass_names
from amdgpu_ls.isa.processors import feature_names, processor, processor_names
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.model.allowed_flags import PASS_FLAGS
from amdgpu_ls.model.invocation import Invocation
from amdgpu_ls.model.stage import pipeline_passes
from amdgpu_ls.syntax.nearest import nearest, one_edit_away

Kind: TypeAlias = Literal["processor", "feature", "pass"]

_NAME = re.compile(r"[A-Za-z][\w.-]{0,99}", re.ASCII)
_PARAMETERS = re.compile(r"<[^()]*?>(?=[(),]|$)")
_SHORTEST_PLAIN_TYPO = 6
# Words of the tools themselves.
_ALSO: dict[Kind, str] = {
    "processor": "help native generic generic-hsa",
    "feature": "help cpuhelp",
    "pass": "none module cgscc function machine-function loop loop-mssa devirt repeat coro-cond require",
}


class RunName(NamedTuple):
    kind: Kind
    name: str

    @property
    def meant(self) -> str | None:
        return nearest(self.name, _names(self.kind))


def unknown_names(run: Invocation) -> Iterator[RunName]:
    """The tables are AMDGPU's. Where the line names no target, only a near miss shows that they apply."""
    arch = run.last("march") or run.last("mtriple").partition("-")[0]
    cpu = run.last("mcpu")
    is_amdgcn = make_target(arch, cpu or None).is_amdgcn or (not arch and cpu.startswith("gfx"))
    if (arch and not is_amdgcn) or any(flag.name.startswith("load") for flag in run.flags):
        return
    for each in dict.fromkeys(_named(run)):
        if _NAME.fullmatch(each.name) and not _exists(each) and (is_amdgcn or _is_near_miss(each)):
            yield each


def _named(run: Invocation) -> Iterator[RunName]:
    for flag, value in run.flags:
        if flag == "mcpu":
            yield RunName("processor", value)
        elif flag == "mattr":
            yield from (RunName("feature", word.lstrip("+-")) for word in value.split(","))
        elif flag in PASS_FLAGS:
            yield from (RunName("pass", word) for word in re.split("[(),]", _PARAMETERS.sub("", value)))


def _exists(named: RunName) -> bool:
    kind, name = named
    if name in _ALSO[kind].split():
        return True
    if kind == "processor":
        return processor(name) is not None
    return (
        name.lower() in _names(kind) if kind == "feature" else name in pipeline_passes() or may_be_pass(name)
    )


def _is_near_miss(named: RunName) -> bool:
    return len(named.name) >= _SHORTEST_PLAIN_TYPO and bool(one_edit_away(named.name, _names(named.kind)))


@cache
def _names(kind: Kind) -> Collection[str]:
    if kind == "pass":
        return pass_names() | pipeline_passes().keys() | set(_ALSO[kind].split())
    return frozenset(processor_names() if kind == "processor" else feature_names())
