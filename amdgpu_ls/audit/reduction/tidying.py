"""Edits that make what llvm-reduce prints fit for a bug report. Each is kept if the fault survives it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from string import ascii_lowercase

from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.syntax.ir.lexer import NAME
from amdgpu_ls.syntax.section import Language

Edit = Callable[[str], str]

_CLUTTER = re.compile(
    r"^ *(?:; ModuleID|source_filename|; Function Attrs|; Unknown intrinsic)\b.*\n| +; preds = .*| +$",
    re.MULTILINE,
)
_INTRINSIC = re.compile(r"^( *declare )(.*)(@llvm\.[\w.]+)\((.*)\).*$", re.MULTILINE)
_PROMISE = re.compile(
    r" ?\b(?:(?:range|captures|nofpclass)\([^()]*\)|noundef|nonnull|nocapture|noalias|immarg|align \d+"
    r"|read(?:only|none)|writeonly)"
)
_GROUP = re.compile(r"^ *attributes (#\d+) = .*\n", re.MULTILINE)
_DEFINITION = re.compile(r"^define .*\{\n(?:.*\n)*?\}$", re.MULTILINE)
_LOCAL = re.compile(rf'%({NAME})|^({NAME})(?=:)|"[^"\n]*"', re.MULTILINE)
_IR_IN_MIR = re.compile(r"\A--- \|\n(?: .*\n|\n)*\.\.\.\n")
_FIELD = re.compile(r"^(\w+):", re.MULTILINE)
_KEPT_FIELDS = ("name", "tracksRegLiveness", "body")
_DEFAULT_VALUE = re.compile(r"^ {0,2}(?!id:)[\w-]+: +(?:false|0|''|\[ *\])\n", re.MULTILINE)
_NUMBERED = re.compile(r"(?<![\w.-])%(\d+)\b")
_SHORT = {
    "getelementptr": "gep",
    "extractelement": "elt",
    "insertelement": "vec",
    "shufflevector": "shuffle",
    "extractvalue": "field",
    "insertvalue": "agg",
    "icmp": "cmp",
    "fcmp": "cmp",
    "bitcast": "cast",
}


def without_clutter(text: str) -> str:
    """Only what cannot matter."""
    return re.sub(r"\n{3,}", "\n\n", _CLUTTER.sub("", text)).strip("\n") + "\n"


def tidyings(text: str, language: Language) -> Iterator[Edit]:
    yield partial(re.compile(r"^ *target (?:datalayout|triple) = .*\n", re.MULTILINE).sub, "")
    yield _without_intrinsic_attributes
    if language is Language.IR:
        yield partial(re.compile(r"^(?:; | *)uselistorder\b.*\n", re.MULTILINE).sub, "")
        yield with_names
        return
    yield partial(_DEFAULT_VALUE.sub, "")
    for key in dict.fromkeys(_FIELD.findall(text)):
        if key not in _KEPT_FIELDS:
            yield partial(re.compile(rf"^{key}:.*\n(?: .*\n)*", re.MULTILINE).sub, "")
    yield partial(_IR_IN_MIR.sub, "")
    yield _renumbered


def with_names(text: str) -> str:
    """Each value of IR is named for what makes it."""
    return _DEFINITION.sub(_renamed, text)


def _without_intrinsic_attributes(text: str) -> str:
    """LLVM puts them back, and older ones cannot read them."""

    def bare(found: re.Match[str]) -> str:
        return f"{found[1]}{_PROMISE.sub('', found[2]).lstrip()}{found[3]}({_PROMISE.sub('', found[4])})"

    text = _INTRINSIC.sub(bare, text)
    return _GROUP.sub(lambda found: found[0] if len(re.findall(rf"{found[1]}\b", text)) > 1 else "", text)


def _renamed(definition: re.Match[str]) -> str:
    function = read_ir_function(tuple(definition[0].split("\n")))
    if function.problems or not function.blocks:
        return definition[0]
    names = _names_for(function)

    def renamed(found: re.Match[str]) -> str:
        new = names.get((found[1] or found[2] or "").strip('"'))
        return found[0] if new is None else f"%{new}" if found[1] else new

    head, _, body = _LOCAL.sub(renamed, definition[0]).partition("\n")
    label = "entry:\n" if len(function.blocks) > 1 else ""
    return f"{head}\n{label}{body.removeprefix('entry:' + chr(10))}"


def _names_for(function: IrFunction) -> dict[str, str]:
    letters = (letter for letter in ascii_lowercase if letter != "p")
    stems = {
        each.name: "p" if each.type.startswith("ptr") else next(letters, "arg") for each in function.arguments
    }
    stems |= {block.name: "bb" if block.index else "entry" for block in function.blocks}
    for each in function.instructions:
        if each.name:
            called = (
                each.intrinsic.name.removeprefix("llvm.").removeprefix("amdgcn.") if each.intrinsic else ""
            )
            stems[each.name] = called or _SHORT.get(each.opcode, each.opcode)
    totals, numbers = Counter(stems.values()), {stem: count(1) for stem in stems.values()}
    return {
        old: stem if totals[stem] == 1 else f"{stem}.{next(numbers[stem])}" for old, stem in stems.items()
    }


def _renumbered(text: str) -> str:
    if "\nregisters:" in text or (_IR_IN_MIR.match(text) and _NUMBERED.search(text.partition("\n...\n")[0])):
        return text
    numbers = {old: new for new, old in enumerate(dict.fromkeys(_NUMBERED.findall(text)))}
    return _NUMBERED.sub(lambda found: f"%{numbers[found[1]]}", text)
