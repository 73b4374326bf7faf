"""Numbers by the assembler's names for them. `isa/immediates` holds the names; this turns them round."""

from collections.abc import Callable, Mapping
from functools import cache

from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.expressions import evaluate, integer
from amdgpu_ls.syntax.asm.values import MisfitError
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.text.wording import did_you_mean

_NUMBERS = range(512)


@cache
def inverse(describe: Callable[[int, Target], str | None], target: Target) -> Mapping[str, int]:
    return {name: number for number in reversed(_NUMBERS) if (name := describe(number, target))}


@cache
def symbols(kind: str, target: Target) -> Mapping[str, int]:
    chip = target.processor
    return {name: number for number in _NUMBERS if chip and (name := chip.symbol(kind, number))}


def by_name(word: str, names: Mapping[str, int], what: str) -> int:
    if word in names:
        return names[word]
    guess = nearest(word, names) if word else None
    raise MisfitError(f"`{word[:40]}` is not {what}{did_you_mean(guess)}")


def by_name_or_number(word: str, names: Mapping[str, int], what: str, count: int) -> int:
    if word not in names and isinstance(evaluate(word), int):
        return integer(word, range(count))
    return by_name(word, names, what)
