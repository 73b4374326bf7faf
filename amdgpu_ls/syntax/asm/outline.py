"""What the directives of an assembly file state of the whole of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from amdgpu_ls.syntax.asm.lines import Statement

_TARGET = re.compile(r'"?[^"]*?-(gfx[0-9a-z]+(?:-\d)?(?:-generic)?)((?:[:+][-\w]+?[-+]?)*)"?')
_SETTING = re.compile(r":(\w+)([-+])")
_OLD_TARGET = re.compile(r"(\d{1,2})\s*,\s*(\d)\s*,\s*(\d{1,2})\b")
_READ = (".amd", ".type", ".end_amd", ".hsa", ".section", ".text", ".long")
_EXPANDED = re.compile(r"\.(?:macro|include|rept?|irpc?|if\w*)\b", re.IGNORECASE)


@dataclass
class Outline:
    cpu: str | None = None
    features: str = ""
    """As `-mattr` takes them."""
    system: str = ""
    """The triple's vendor and operating system."""
    function_names: set[str] = field(default_factory=set)
    """The labels that are declared to be functions."""
    descriptors: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each kernel, the expression of each `.amdhsa_` value."""
    kernel_codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The same for each `.amd_kernel_code_t`, which Mesa's kernels have in its place."""
    configs: dict[str, list[str]] = field(default_factory=dict)
    """For each function, the words of the `.AMDGPU.config` section above it."""
    needs_expansion: bool = False
    """It has macros, repeats, conditions or includes, so only the assembler knows its code."""


def read_outline(statements: Sequence[Statement]) -> Outline:
    outline, descriptor, kernel_code, config = Outline(), dict[str, str](), dict[str, str](), list[str]()
    function, is_in_config, cpus = "", False, set[str]()
    outline.needs_expansion = any(map(_EXPANDED.match, {each.text[:10] for each in statements}))
    directives = (each.directive for each in statements if each.text.startswith(_READ) or "=" in each.text)
    for name, rest in filter(None, directives):
        symbol = rest.partition(",")[0].strip().strip('"')
        if name in (".amdgcn_target", ".amd_amdgpu_isa") and (found := _TARGET.fullmatch(rest[:200])):
            cpus.add(found[1])
            outline.cpu, outline.system = found[1], "-".join(rest.split("-")[1:3])
            outline.features = ",".join(sign + feature for feature, sign in _SETTING.findall(found[2]))
        elif name == ".hsa_code_object_isa" and not outline.cpu and (found := _OLD_TARGET.match(rest)):
            outline.cpu = f"gfx{found[1]}{found[2]}{int(found[3]):x}"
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
    if len(cpus) > 1:  # a condition chooses
        outline.cpu, outline.features = None, ""
    if outline.descriptors and not outline.system:
        outline.system = "amd-amdhsa"
    return outline
