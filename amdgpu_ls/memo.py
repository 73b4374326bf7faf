"""Results that live exactly as long as the object that they describe."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple


class HasMemo(Protocol):
    @property
    def memo(self) -> dict[object, Any]: ...


Owner = TypeVar("Owner", bound=HasMemo)
Keys = TypeVarTuple("Keys")
Result = TypeVar("Result")
Whole = TypeVar("Whole")


def analysis(compute: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """Compute once per section, instruction, function or context, and keep the result on it."""

    @wraps(compute)
    def recall(owner: Owner) -> Result:
        if compute not in owner.memo:
            owner.memo[compute] = compute(owner)
        result: Result = owner.memo[compute]
        return result

    return recall


def keyed_analysis(compute: Callable[[Owner, *Keys], Result]) -> Callable[[Owner, *Keys], Result]:
    """The same, once for each value of the further arguments."""

    @wraps(compute)
    def recall(owner: Owner, *keys: *Keys) -> Result:
        if (key := (compute, keys)) not in owner.memo:
            owner.memo[key] = compute(owner, *keys)
        result: Result = owner.memo[key]
        return result

    return recall


def block_analysis(compute: Callable[[Whole, Owner], Result]) -> Callable[[Whole, Owner], Result]:
    """Kept on a block. Of the rest of its function it may read only the labels and the edges."""

    @wraps(compute)
    def recall(function: Whole, block: Owner) -> Result:
        if compute not in block.memo:
            block.memo[compute] = compute(function, block)
        result: Result = block.memo[compute]
        return result

    return recall


_LASTING: dict[object, Callable[[Any, Any], bool]] = {}


def lasting(
    survives: Callable[[Any, Any], bool],
) -> Callable[[Callable[[Owner, *Keys], Result]], Callable[[Owner, *Keys], Result]]:
    """A keyed analysis of a function, whose result may outlive an edit within one block.

    `survives` takes the result and the patch, and says whether a fresh analysis is certain to give the same.
    It may also note the patch in the result, for later. The result must hold neither the function nor a line.
    """

    def register(compute: Callable[[Owner, *Keys], Result]) -> Callable[[Owner, *Keys], Result]:
        _LASTING[compute] = lambda result, patch: patch is not None and survives(result, patch)
        return keyed_analysis(compute)

    return register


def flow_analysis(compute: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """An analysis of a function's edges alone, which outlives every edit within one block."""
    _LASTING[compute] = lambda result, patch: True
    return analysis(compute)


def carry_over(earlier: HasMemo, edited: HasMemo, patch: object = None) -> None:
    """After an edit within one block. With no patch, all that is known is that the edges are the same."""
    for key, result in earlier.memo.items():
        survives = _LASTING.get(key[0] if isinstance(key, tuple) else key)
        if survives and survives(result, patch):
            edited.memo[key] = result
