"""Whether a text is AMDGPU's assembly. Every other target's has the suffix `.s` as well."""

import re
from itertools import islice

from amdgpu_ls.isa.mnemonics import is_mnemonic

_DIRECTIVE = re.compile(
    r"^[ \t]*+\.(?:amdgcn_target|amdhsa_|amdgpu_|amd_kernel_code_t|amd_amdgpu_|hsa_code_object)", re.MULTILINE
)
_MNEMONIC = re.compile(
    r"^[ \t]*+(?:[\w.$]++:[ \t]*+)?((?:[sv]|ds|t?buffer|flat|global|scratch|image)_\w++)(?![ \t]*+[:=(])",
    re.MULTILINE | re.IGNORECASE,
)
_LISTING = re.compile(r":\s++file format elf64-amdgpu$", re.MULTILINE)
_HEADING_CHARACTERS = 5000
_MOST_TRIES = 200


def is_amdgpu_listing(text: str) -> bool:
    found = _LISTING.search(text[:_HEADING_CHARACTERS].replace("\r", ""))
    return found is not None and "RUN:" not in text[: found.start()]


def is_amdgpu_assembly(text: str) -> bool:
    if is_amdgpu_listing(text) or ".amdgcn.gfx_generation" in text or _DIRECTIVE.search(text):
        return True
    return any(is_mnemonic(found[1].lower()) for found in islice(_MNEMONIC.finditer(text), _MOST_TRIES))
