"""Completion in RUN lines: passes, processors and features."""

import re

from amdgpu_ls.ide.completion.offer import Category, Offer, Place
from amdgpu_ls.isa.processors import feature_names, processor_names
from amdgpu_ls.model.stage import Stage, pipeline_passes

_VALUE = re.compile(
    r"""\s--?(?P<flag>run-pass|passes|(?:start|stop|print)-(?:before|after)|mcpu|mattr)(?:=|\s+)
        ['"]?(?:\S*[,(])?[-+]?(?P<word>\w[-\w.]*|)$""",
    re.VERBOSE,
)


def run_line_place(before: str) -> Place | None:
    if (value := _VALUE.search(before)) is None:
        return None
    if value["flag"] == "mcpu":
        offer = Offer(Category.CHOICE, sorted(processor_names(), key=lambda name: not name.startswith("gfx")))
    elif value["flag"] == "mattr":
        offer = Offer(Category.CHOICE, feature_names())
    else:
        offer = Offer(Category.CHOICE, sorted(pipeline_passes(), key=_is_for_any_target), _stage)
    return Place(value.start("word"), [offer])


def _is_for_any_target(name: str) -> bool:
    return not name.startswith(("si-", "amdgpu-", "gcn-"))


def _stage(name: str) -> str:
    before, after = pipeline_passes()[name][0]
    return "IR pass" if after is Stage.IR else f"runs at stage {before.label}"
