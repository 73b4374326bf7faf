"""Wording that messages share."""


def counted(number: int, noun: str) -> str:
    """`1 operand`, `2 operands`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
