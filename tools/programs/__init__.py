"""Seeded programs in IR that are valid, that end, and that have no undefined behaviour.

Each function uses a random part of its kind's recipes and types, so that rare ones meet each other.
"""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from tools.programs import calls, control, floats, hardware, idioms, integers, memory, vectors, waves  # noqa: F401
from tools.programs.builder import RECIPES, Builder
from tools.programs.values import BF16, F16, F32, F64, I1, I8, I16, I32, I64, VOID, Type, Value, constant

_WORDS = (I32, I32, I64, I16)
_SMALL = (I8, I16, I32, *(Type(f"i{bits}", count) for bits in (8, 16) for count in (2, 2, 3, 4)))
_WIDE = (
    I32,
    I64,
    Type("i32", 2),
    Type("i32", 3),
    Type("i32", 4),
    Type("i32", 8),
    Type("i64", 2),
    Type("i16", 8),
)
_ODD = (I32, I64, *(Type(f"i{bits}") for bits in (4, 7, 24, 33, 48, 65, 128)))
_FLOATS = (F32, F32, F16, F64, Type("half", 2), Type("half", 2), Type("float", 2), Type("half", 3))
_BRAIN_FLOATS = (F32, BF16, Type("bfloat", 2))

_MODES = (
    '"denormal-fp-math-f32"="preserve-sign,preserve-sign"',
    '"denormal-fp-math"="preserve-sign,preserve-sign"',
    '"amdgpu-ieee"="false"',
    '"amdgpu-dx10-clamp"="false"',
)


class Kind(NamedTuple):
    groups: str
    """Of recipes. One with `?` is left out of half the functions."""
    types: Sequence[Type]
    convention: str = ""
    size: int = 6
    """How many recipes go into each result."""
    initialises_exec: bool = False
    uniform_shares: Sequence[float] = (0, 0, 0, 0.4, 1)
    """Of its inputs. Each function takes one."""


PORTABLE = {
    "integers": Kind("integer idiom division? vector?", (*_WORDS, I8)),
    "packed": Kind("integer vector idiom? division?", _SMALL),
    "wide": Kind("integer vector idiom?", _WIDE),
    "odd": Kind("integer idiom? division?", _ODD),
    "floats": Kind("float integer? vector? idiom? division?", _FLOATS),
    "branches": Kind("integer control", (*_WORDS, Type("i8", 4), Type("i16", 2)), size=10),
    "tangles": Kind("integer tangle control?", (I32, I32, I64), size=4),
    "stack": Kind("private integer vector? control?", (*_SMALL, *_WIDE[:5])),
}
"""Those that mean the same on any processor, so that `lli` can run them."""
KINDS = PORTABLE | {
    "bfloats": Kind("float vector? idiom?", _BRAIN_FLOATS),
    "float-modes": Kind("float modes amdgcn? idiom? vector? division?", _FLOATS),
    "fast-math": Kind("float fast-math modes? amdgcn? idiom?", _FLOATS),
    "conversions": Kind(
        "conversion float? integer?", (*_WORDS, F16, BF16, F32, F64, Type("half", 2), Type("i128"))
    ),
    "calls": Kind("call integer? vector? control?", (*_SMALL, *_WIDE, *_ODD, F16, F64), size=4),
    "hardware": Kind("amdgcn integer idiom? float?", (I32, I32, I16, I64, F32, F16)),
    "scalars": Kind(
        "integer idiom? control? float?", (I1, I1, I32, I64, I16, F32), uniform_shares=(0.8, 1, 1)
    ),
    "lanes": Kind("lanes integer control?", (I32, I32, I64, F32), size=8),
    "memory": Kind("global fat? buffer? integer vector? control?", (*_SMALL, *_WIDE[:5], F16, F32)),
    "tables": Kind("constant integer vector idiom?", (*_SMALL, *_WIDE)),
    "kernels": Kind("lds global? lanes? integer vector? control?", (*_WORDS, *_SMALL), "amdgpu_kernel"),
    "spills": Kind("pressure call integer control lanes? private?", (*_WIDE, I16), "amdgpu_kernel", 10),
    "shaders": Kind("pixel control buffer float? integer? lanes?", (F32, F32, I32), "amdgpu_ps", 10),
    "partial-waves": Kind("pixel control buffer", (F32, F32, I32), "amdgpu_ps", initialises_exec=True),
}


class Function(NamedTuple):
    name: str
    text: str
    declarations: frozenset[str]
    parameters: Sequence[Type]
    results: Sequence[Type]
    result_type: Type
    """A structure, if there are several results."""


def function(kind_name: str, seed: object, target: Target, name: str = "f") -> Function:
    rng, kind = Random(f"{kind_name} {seed}"), KINDS[kind_name]
    groups = [each.rstrip("?") for each in kind.groups.split() if each[-1] != "?" or rng.random() < 0.5]
    recipes = [each for each in RECIPES if each.group in groups and rng.random() < 0.7]
    b = Builder(rng, target, recipes, rng.sample(kind.types, rng.randint(1, 3)))
    b.is_kernel, b.uniform_share = kind.convention == "amdgpu_kernel", rng.choice(kind.uniform_shares)
    b.constant_share = rng.choice((0, 0, 0, 0, 0.7))
    if "modes" in groups:
        b.attributes |= set(rng.sample(_MODES, rng.randint(1, 2)))
    if "fast-math" in groups:
        b.fast_math = rng.sample(("nnan", "ninf", "nsz", "contract", "arcp"), rng.randint(1, 2))
    is_shader = kind.convention == "amdgpu_ps"
    if b.is_kernel:
        b.attributes.add('"amdgpu-flat-work-group-size"="64,64"')
        b.kept(memory.lane(b))
    if is_shader:  # so that assembly need not say which inputs it has
        b.attributes.add('"InitialPSInputAddr"="65535"')
    if kind.initialises_exec:
        lanes = b.parameter(I32, is_uniform=True)
        b.once("exec", lambda: b.call("amdgcn.init.exec.from.input", VOID, lanes, constant(I32, 8)))
    results = []
    for _ in range(rng.randint(1, 2) if kind.size > 6 else rng.randint(2, 4)):
        b.fuel = rng.randint(kind.size // 2, kind.size)
        b.statements()
        results.append(b.value(F32 if is_shader else I1 if b.chance(0.05) else rng.choice(b.types)))
    results = [b.resized(each, I32) if each.type == I1 else each for each in results]
    result = _finish(b, results)
    attributes = " ".join(sorted(b.attributes))
    head = f"define {kind.convention} {result} @{name}({', '.join(b.parameters)}) {attributes} {{"
    lines = [" ".join(head.split()), b.lines[0], *b.prologue, *b.lines[1:], "}\n"]
    types = list(b.parameters.values()), [each.type for each in results]
    return Function(name, "\n".join(lines), frozenset(b.declarations), *types, result)


def _finish(b: Builder, results: list[Value]) -> Type:
    if b.is_kernel:
        memory.put_out(b, results)
        b.emit(VOID, "ret void")
        return VOID
    whole = results[0]
    if len(results) > 1:
        whole = Value(Type(f"{{ {', '.join(str(each.type) for each in results)} }}"), "poison")
        for index, each in enumerate(results):
            whole = b.emit(whole.type, f"insertvalue {whole}, {each}, {index}")
    b.emit(VOID, f"ret {whole}")
    return whole.type


def functions(kind_name: str, seed: object, count: int, target: Target) -> list[Function]:
    return [function(kind_name, f"{seed}.{n}", target, f"f{n}") for n in range(count)]


def module(members: Iterable[Function]) -> str:
    members = list(members)
    declarations = sorted({line for each in members for line in each.declarations})
    return "\n".join([*declarations, "", *(each.text for each in members)])
