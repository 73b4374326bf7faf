"""What an assembly file, or a listing from llvm-objdump, holds besides its code."""

import re
from dataclasses import dataclass, field

from amdgpu_ls.syntax.asm.lines import Statement, statements

_FOREIGN_BLOCK = re.compile(r"[ \t]*\.(amdgpu_metadata|amdgpu_pal_metadata|amd_amdgpu_hsa_metadata)\b")
_TARGET = re.compile(r'"?[^"]*?-(gfx[0-9a-z]+(?:-\d)?(?:-generic)?)((?::\w+[-+])*)"?')
_LISTING = re.compile(r"^(?:Disassembly of section |.*:\s+file format elf64-amdgpu)", re.MULTILINE)
_LISTED_SYMBOL = re.compile(r"([\da-f]{8,16} )?<(.+)>:\s*")
_LISTED_ADDRESS = re.compile(r"// ([\dA-F]{12,16}):")
_LISTED_PROSE = re.compile(r"Disassembly of section |.*:\s+file format |\s*\.\.\.\s*$")
_KERNELS = re.compile(r"^([ \t]*)amdhsa\.kernels\s*:.*(?:\n(?:\1(?:[ \t#]|- ).*|[ \t]*$))*", re.MULTILINE)


@dataclass
class Outline:
    statements: list[Statement] = field(default_factory=list)
    cpu: str | None = None
    features: str = ""
    """As `-mattr` takes them."""
    function_names: set[str] = field(default_factory=set)
    """The labels that are declared to be functions."""
    descriptors: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each kernel, the expression of each `.amdhsa_` value."""
    kernel_codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The same for each `.amd_kernel_code_t`, which Mesa's kernels have in its place."""
    configs: dict[str, list[str]] = field(default_factory=dict)
    """For each function, the words of the `.AMDGPU.config` section above it."""
    kernel_metadata: tuple[int, str] | None = None
    """The line and the YAML of `amdhsa.kernels`."""
    addresses: dict[int, int] = field(default_factory=dict)
    """In a listing, by line."""


def read_outline(lines: tuple[str, ...]) -> Outline:
    outline, code = Outline(), list(lines)
    _take_metadata(code, outline)
    if _LISTING.search("\n".join(lines[:20])):
        _take_listing(code, outline)
    outline.statements = list(statements("\n".join(code)))
    descriptor: dict[str, str] = {}
    kernel_code: dict[str, str] = {}
    config: list[str] = []
    function, is_in_config = "", False
    for name, rest in filter(None, map(_directive, outline.statements)):
        symbol = rest.partition(",")[0].strip().strip('"')
        if name in (".amdgcn_target", ".amd_amdgpu_isa") and (found := _TARGET.fullmatch(rest[:200])):
            outline.cpu = found[1]
            outline.features = ",".join(each[-1] + each[:-1] for each in found[2].split(":")[1:])
        elif name == ".amdhsa_kernel":
            descriptor = outline.descriptors.setdefault(symbol, {})
            outline.function_names.add(symbol)
        elif name == ".end_amdhsa_kernel":
            descriptor = {}
        elif name.startswith(".amdhsa_"):
            descriptor[name.removeprefix(".amdhsa_")] = rest
        elif name == ".amdgpu_hsa_kernel" or (
            name == ".type" and rest.lower().endswith(("function", "stt_func"))
        ):
            outline.function_names.add(function := symbol)
            outline.configs.setdefault(symbol, config)
            config = []
        elif name in (".section", ".text"):
            is_in_config = symbol == ".AMDGPU.config"
        elif name == ".long" and is_in_config:
            config.append(rest)
        elif name.endswith("amd_kernel_code_t"):
            kernel_code = {} if name.startswith(".end") else outline.kernel_codes.setdefault(function, {})
        elif name == ".set":
            kernel_code[symbol] = rest.partition(",")[2]
    return outline


def _directive(statement: Statement) -> tuple[str, str] | None:
    return statement.directive if statement.text[:1] == "." or "=" in statement.text else None


def _take_metadata(code: list[str], outline: Outline) -> None:
    """Blanks the blocks that are YAML."""
    start, kind = 0, ""
    for number, line in enumerate(code):
        if "_metadata" not in line:
            continue
        if not kind and (found := _FOREIGN_BLOCK.match(line)):
            start, kind = number, found[1]
        elif kind and line.lstrip().startswith(f".end_{kind}"):
            text = "\n".join(code[start:number])
            if kernels := _KERNELS.search(text):
                outline.kernel_metadata = start + text.count("\n", 0, kernels.start()), kernels[0]
            code[start : number + 1] = [""] * (number + 1 - start)
            kind = ""


def _take_listing(code: list[str], outline: Outline) -> None:
    """Rewrites it as assembly, in the same columns."""
    for number, line in enumerate(code):
        if address := _LISTED_ADDRESS.search(line):
            outline.addresses[number] = int(address[1], 16)
        elif symbol := _LISTED_SYMBOL.fullmatch(line):
            code[number] = f'{" " * len(symbol[1] or "")}"{symbol[2]}":'
            if not re.fullmatch(r"L\d+", symbol[2]):
                outline.function_names.add(symbol[2])
        elif _LISTED_PROSE.match(line):
            code[number] = ""
