"""Results that live exactly as long as the object that they describe."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar


class HasMemo(Protocol):
    @property
    def memo(self) -> dict[object, Any]: ...


Owner = TypeVar("Owner", bound=HasMemo)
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
