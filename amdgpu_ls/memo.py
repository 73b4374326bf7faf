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
