"""Wording that messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(number: int, noun: str) -> str:
    """`1 operand`, `2 operands`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def did_you_mean(*meant: str | None) -> str:
    """The end of a sentence about an unknown name, or "" with nothing to suggest."""
    names = " or ".join(f"`{name}`" for name in meant if name)
    return f"; did you mean {names}?" if names else ""


def advice_on(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence for a word that is none of a few choices."""
    closest = get_close_matches(word, choices, n=1)
    return f"Did you mean `{closest[0]}`?" if closest else otherwise
