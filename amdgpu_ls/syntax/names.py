"""How LLVM spells names."""

import re

from amdgpu_ls.text.encoding import to_bytes

IR_NAME = r'[-\w$.\\]+|"[^"]*"'
GLOBAL_NAME = re.compile(rf"@({IR_NAME})")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_PLAIN = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


def unquoted(name: str) -> str:
    r"""The name that a spelling means: `"a\20b"` is `a b`, and `"a"` is `a`."""
    if not name.startswith('"'):
        return name
    spelling = to_bytes(name[1:-1])
    raw = _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), spelling)
    return raw.decode("utf-8", "backslashreplace")


def spelt(name: str) -> str:
    """How IR spells a name after its sigil: in quotes, if it needs them."""
    if _PLAIN.fullmatch(name):
        return name
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):02X}", name)
    return f'"{escaped}"'
