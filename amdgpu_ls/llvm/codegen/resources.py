"""llc's remarks on resources. Only they count the spills of every entry point."""

import re

REMARKS_FLAG = "-pass-remarks-analysis=kernel-resource-usage"

_REMARK = re.compile(r"^remark: .*?:\d+:\d+: +(Function Name|[SV]GPRs Spill): (.*)$", re.MULTILINE)


def spill_counts(printed: str) -> dict[str, tuple[int, int]]:
    """By function, of VGPRs and of SGPRs."""
    found: dict[str, dict[str, int]] = {}
    current: dict[str, int] = {}
    for key, value in _REMARK.findall(printed):
        if key == "Function Name":
            current = found.setdefault(value, {})
        elif value.isdecimal():
            current[key[0]] = int(value)
    return {name: (own["V"], own.get("S", 0)) for name, own in found.items() if "V" in own}
