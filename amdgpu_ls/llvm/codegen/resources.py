"""What a compiled function costs, read from llc's assembly and its resource remarks."""

import re
from collections.abc import Iterator

from amdgpu_ls.llvm.codegen.transforms import Output
from amdgpu_ls.text.wording import counted

REMARKS_FLAG = "-pass-remarks-analysis=kernel-resource-usage"

_REMARK = re.compile(r"^remark: .*?:\d+:\d+: +(.+?)(?: \[.*\])?: (.*)$", re.MULTILINE)
_COMMENT = re.compile(r"^; (\w+): (.*)$", re.MULTILINE)
_SPILL_STORE = re.compile(r"; \d+-byte (?:Folded )?Spill$", re.MULTILINE)
_FUNCTION_START = re.compile(r'^\s*\.type\s+"?(.*?)"?,@function', re.MULTILINE)
# Each figure as a remark, as a comment, and as the symbol that LLVM sets where a callee is unknown.
_FIGURES = {
    "VGPR": (("VGPRs", "NumVgprs"), "num_vgpr"),
    "AGPR": (("AGPRs", "NumAgprs"), "num_agpr"),
    "SGPR": (("TotalSGPRs", "SGPRs", "TotalNumSgprs", "NumSgprs"), "numbered_sgpr"),
    "scratch": (("ScratchSize",), "private_seg_size"),
}


def resource_summary(output: Output, function: str) -> str:
    """Such as `5 VGPRs · 14 SGPRs · no spills · no scratch · occupancy 10`. Empty if llc gave none."""
    assembly = _assembly_of(output.text, function)
    said = dict(_COMMENT.findall(assembly)) | dict(_remarks_on(output.printed, function))
    figures = {name: _figure(said, assembly, *sources) for name, sources in _FIGURES.items()}
    if not figures["VGPR"]:
        return ""
    banks = [bank for bank in ("VGPR", "AGPR", "SGPR") if bank != "AGPR" or figures[bank].strip("≥0")]
    parts = [f"{figures[bank]} {bank}{'s' * (figures[bank] != '1')}" for bank in banks]
    parts.append(_spills(said, assembly))
    parts.append("no scratch" if figures["scratch"] == "0" else f"{figures['scratch']} B scratch")
    if said.get("Occupancy", "").isdigit():
        parts.append(f"occupancy {said['Occupancy']}")
    return " · ".join(parts)


def _assembly_of(text: str, function: str) -> str:
    _, *pieces = _FUNCTION_START.split(text)
    bodies = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return bodies.get(function) or bodies.get(f".L{function}", "")


def _remarks_on(printed: str, function: str) -> Iterator[tuple[str, str]]:
    current = ""
    for key, value in _REMARK.findall(printed):
        current = value if key == "Function Name" else current
        if current == function:
            yield key, value


def _figure(said: dict[str, str], assembly: str, keys: tuple[str, ...], symbol: str) -> str:
    """Where a call leaves the module, the function's own use is all that is known."""
    if exact := next((said[key] for key in keys if said.get(key, "").isdigit()), None):
        return exact
    own = re.search(rf"^\s*\.set .*\.{symbol}\"?, \(?(?:max\()?(\d+)(.*)", assembly, re.MULTILINE)
    return "≥" * bool(own[2] or symbol == "numbered_sgpr") + own[1] if own else ""


def _spills(said: dict[str, str], assembly: str) -> str:
    """LLVM counts spills only for entry points. Others show their stores, saved registers included."""
    if "VGPRs Spill" in said:
        counts = [(said.get(f"{bank}s Spill", "0"), bank) for bank in ("VGPR", "SGPR")]
        spilt = " + ".join(f"{count} {bank}" for count, bank in counts if count != "0")
        return f"{spilt} spills" if spilt else "no spills"
    stores = len(_SPILL_STORE.findall(assembly))
    return counted(stores, "spill store") if stores else "no spill stores"
