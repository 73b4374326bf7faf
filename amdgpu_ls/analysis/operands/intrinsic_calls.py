"""Where a call does not fit its intrinsic's signature."""

import re
from typing import NamedTuple

from amdgpu_ls.analysis.operands.type_mismatch import TYPE_KINDS, Mismatch
from amdgpu_ls.isa.intrinsics import Intrinsic, is_of_other_target, newest_signature
from amdgpu_ls.memo import keyed_analysis
from amdgpu_ls.model.ir.instruction import UNDEFINED, IrInstruction, ValueKind
from amdgpu_ls.model.module import Module, ModuleView
from amdgpu_ls.syntax.ir import types
from amdgpu_ls.syntax.ir.forms import Operation
from amdgpu_ls.syntax.ir.statement import Template
from amdgpu_ls.text.wording import counted

_RESULT = -1
_PER_ELEMENT = re.compile(r"(\w+) per element of (T\d+)")
_CONCRETE = re.compile(r"i\d+|half|bfloat|float|double|metadata|token|ptr.*|<.*>")
# These have had other signatures, which older files still have and LLVM mostly mends as it reads.
_CHANGED = re.compile(
    r"""llvm\.(?: ct[lt]z | dbg | lifetime | mem(?:cpy|move|set) | objectsize | masked | prefetch | coro
        | (?:ptr|var)\.annotation | invariant | experimental | vector | vp | stackprotectorcheck
        | amdgcn\.(?:make\.buffer\.rsrc | wmma | swmmac) )\b""",
    re.VERBOSE,
)
_OVERLOADS = {"anyint": "an integer", "anyfloat": "a float", "anyptr": "a pointer", "anyvector": "a vector"}


class Fault(NamedTuple):
    place: int
    """The index of the argument, or `_RESULT` for the call as a whole."""
    reason: str
    may_be_upgraded: bool = False


def intrinsic_mismatch(call: IrInstruction, callee: Intrinsic, module: ModuleView) -> Mismatch | None:
    if not (call.callee and (found := signature_fault(call.statement.template, callee))):
        return None
    place, reason, may_be_upgraded = found
    if may_be_upgraded and module.ask(_may_be_declared_as, call.callee_name, _argument_types(call.form)):
        return None
    return Mismatch(call.arguments[place].span if place != _RESULT else call.callee.span, reason)


@keyed_analysis
def signature_fault(call: Template, callee: Intrinsic) -> Fault | None:
    form = call.form
    assert isinstance(form, Operation)
    if is_of_other_target(callee.name):
        return None
    given = _argument_types(form)
    fault, newest = _type_fault(callee, form.type, given), newest_signature(callee.name)
    if fault and newest and not _type_fault(newest, form.type, given):
        fault, callee = None, newest
    if fault:
        return Fault(*fault, may_be_upgraded=bool(_CHANGED.match(callee.name)))
    for index in callee.immediate_args:
        kind, start, end, *_ = form.operands[index]
        if kind is not ValueKind.CONSTANT or call.text[start:end] in UNDEFINED:
            return Fault(index, f"argument {index + 1} of `{callee.name}` must be a constant")
    return None


def _argument_types(call: Operation) -> tuple[str, ...]:
    return tuple(argument.type for argument in call.operands[: call.argument_count])


def _may_be_declared_as(module: Module, name: str, parameters: tuple[str, ...]) -> bool:
    declaration = module.declaration("@" + name)
    return not declaration or not declaration.signature or declaration.signature.parameters == parameters


def _type_fault(callee: Intrinsic, result: str, arguments: tuple[str, ...]) -> tuple[int, str] | None:
    count = len(callee.parameters)
    if len(arguments) < count or (len(arguments) > count and not callee.is_variadic):
        reason = f"`{callee.name}` takes {counted(count, 'argument')}, not {len(arguments)}"
        return count if len(arguments) > count else _RESULT, reason
    results = [] if result == "void" else types.members_of(result) if len(callee.results) > 1 else [result]
    if types.is_plain(result) and len(results) != len(callee.results):
        return _RESULT, f"`{callee.name}` returns {_result_in_words(callee)}, not `{result}`"
    pairs = [(_RESULT, *pair) for pair in zip(callee.results, results, strict=False)]
    pairs += zip(range(count), callee.parameters, arguments, strict=False)
    bound = {pattern.partition(":")[0]: type_ for _, pattern, type_ in pairs if ":" in pattern}
    for place, pattern, type_ in pairs:
        if types.is_plain(type_) and (wanted := _wanted(pattern, type_, bound)):
            context = "the result" if place == _RESULT else f"argument {place + 1}"
            return place, f"{context} of `{callee.name}` is {wanted}, not `{type_}`"
    return None


def _result_in_words(callee: Intrinsic) -> str:
    count = len(callee.results)
    return "nothing" if not count else "a value" if count == 1 else f"a structure of {count} values"


def _wanted(pattern: str, type_: str, bound: dict[str, str]) -> str:
    """What the type should have been, or "" if it fits."""
    kind = pattern.rpartition(": ")[2]
    if words := _OVERLOADS.get(kind):
        return "" if TYPE_KINDS[words](type_) else words
    if each := _PER_ELEMENT.fullmatch(kind):
        exact = types.shaped_like(bound[each[2]], each[1]) if types.is_plain(bound.get(each[2], "")) else ""
    else:
        exact = kind if _CONCRETE.fullmatch(kind) else bound.get(kind, "")
    return f"`{exact}`" if exact != type_ and types.is_plain(exact) else ""
