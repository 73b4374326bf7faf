"""Where the marked cases are."""

from pathlib import Path

CASES = Path(__file__).parents[1] / "cases"
CORE, MISCOMPILES = CASES / "core", CASES / "miscompiles"
DEFAULTS = CASES / "defaults"
