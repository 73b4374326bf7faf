"""How to write an IR name so that it reads the same in IR and in MIR."""

import re

from amdgpu_ls.syntax.names import spelt

# Beyond what IR needs, the last two would end the YAML string or the IR constant that the name may stand in.
_ESCAPED = re.compile(r"""[\x00-\x1f"\\'`]""")


def ir_spelling(name: str) -> str:
    return name if spelt(name) == name or is_quoted_number(name) else quoted(name)


def quoted(name: str) -> str:
    return '"' + _ESCAPED.sub(lambda found: f"\\{ord(found[0]):02X}", name) + '"'


def is_quoted_number(name: str) -> bool:
    """`%"0"` is not `%0`, so such a name keeps its quotes."""
    return name[0] == name[-1] == '"' and name[1:-1].isdigit()
