"""The blocks of YAML in assembly, which describe its kernels to the runtime."""

import re
from collections.abc import Iterator, Sequence

_START = re.compile(r"[ \t]*\.(amdgpu_metadata|amdgpu_pal_metadata|amd_amdgpu_hsa_metadata)\b")
_KERNELS = re.compile(r"^([ \t]*)amdhsa\.kernels\s*:.*(?:\n(?:\1(?:[ \t#]|- ).*|[ \t]*$))*", re.MULTILINE)
_STAGE = re.compile(r"^( +)\.([lhegvpc]s): *$((?:\n\1 .*)*)", re.MULTILINE)
_ENTRY_POINT = re.compile(r"\.entry_point(?:_symbol)?: +'?([^\s']+)")
_PS_INPUT_ADDR = re.compile(r"""\s+['"]?(?:0xa1b4|41396)\b[^:]*: +(0x[\da-f]{1,8}|[1-9]\d{0,9})\s*$""")


def metadata_blocks(lines: Sequence[str]) -> Iterator[range]:
    """With the directives around them."""
    start, kind = 0, ""
    for number in [number for number, line in enumerate(lines) if "_metadata" in line]:
        if not kind and (found := _START.match(lines[number])):
            start, kind = number, found[1]
        elif kind and lines[number].lstrip().startswith(f".end_{kind}"):
            yield range(start, number + 1)
            kind = ""


def pal_ps_inputs(lines: Sequence[str]) -> int | None:
    """SPI_PS_INPUT_ADDR, with the bits of all the file's pixel shaders."""
    found = (_PS_INPUT_ADDR.match(lines[number]) for block in metadata_blocks(lines) for number in block)
    return next((int(each[1], 0) for each in found if each), None)


def pal_entry_points(lines: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Each hardware stage, such as `ps`, with the symbol of its entry point if that is given."""
    text = "\n".join(lines[number] for block in metadata_blocks(lines) for number in block)
    symbols = ((stage[2], _ENTRY_POINT.findall(stage[3])) for stage in _STAGE.finditer(text))
    return tuple((stage, names[-1] if names else "") for stage, names in symbols)


def kernel_lists(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The line and the YAML of each `amdhsa.kernels`."""
    for block in metadata_blocks(lines):
        text = "\n".join(lines[block.start : block.stop - 1])
        if kernels := _KERNELS.search(text):
            yield block.start + text.count("\n", 0, kernels.start()), kernels[0]
