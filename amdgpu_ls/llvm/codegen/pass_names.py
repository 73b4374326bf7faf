"""The names of LLVM's passes: reading a list of them, refusing some, and suggesting others."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from amdgpu_ls.llvm.codegen.pass_plan import pass_plan
from amdgpu_ls.llvm.programs.embedded_tool import PASSES as EMBEDDED_PASSES
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.allowed_flags import is_allowed
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.wording import did_you_mean

_WELL_FORMED = re.compile(r"\w[-\w<>();,=]*", re.ASCII)
# Graphs and coverage notes go to paths that the module's own names decide. The rest read files.
_TOUCHES_FILES = re.compile(
    r"\b(?:dot|view|gcov|pgo|\w*prof(?:ile|iling)?|\w*file(?:name)?|import|write|extract-blocks|rewrite-symbols)\b"
)
_LISTED = re.compile(r"^(?:(\S.*):|  ([\w-]+)(?:<.*)?)$", re.MULTILINE)


def split_passes(text: str) -> list[str]:
    """At the commas outside brackets. The instance number in `greedy,1` stays with its pass."""
    names, depth = [""], 0
    for piece in re.split(r"([(),<>])", re.sub(r"\s", "", text)):
        depth += (piece in ("(", "<")) - (piece in (")", ">"))
        if piece == "," and depth == 0:
            names.append("")
        elif piece.isdecimal() and not names[-1] and len(names) > 1:
            names[-2] += f",{piece}"
        else:
            names[-1] += piece
    return [name for name in names if name]


def refusal(name: str) -> str:
    """Why a pass that the user names is not run, or "". Unlike a file, a user may name any other."""
    if not _WELL_FORMED.fullmatch(name):
        return f"`{name}` is not the name of a pass"
    if _TOUCHES_FILES.search(name) and not is_allowed("passes", name):
        return f"`{name}` writes or reads files, or starts a viewer, so it is not run"
    return ""


def known_passes(llvm: Llvm, configuration: Configuration, language: Language) -> dict[str, str]:
    """Those that can run on the language, each with a few words on it."""
    plan = pass_plan(llvm, configuration)
    names = plan.passes if language is Language.IR else plan.machine
    listed = {
        name: kind
        for name, kind in _listed_by_opt(llvm).items()
        if kind.startswith("Machine") == (language is Language.MIR)
    }
    found = listed | {name: plan.titles[name] for name in names}
    return {name: words for name, words in found.items() if not refusal(name)}


def suggestion(name: str, known: Iterable[str]) -> str:
    """Ends a sentence about a name that is not known."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=3) or [each for each in names if name in each][:3]
    return did_you_mean(*nearest)


@lru_cache(maxsize=8)
def _listed_by_opt(llvm: Llvm) -> dict[str, str]:
    if llvm.is_embedded:
        return dict.fromkeys(EMBEDDED_PASSES, "IR pass")
    found, kind = {}, ""
    for heading, name in _LISTED.findall(llvm.run("opt", ["--print-passes"]).stdout):
        if heading:
            kind = heading.partition(" passes")[0] + " pass" if " passes" in heading else ""
        elif kind:
            found[name] = kind
    return found
