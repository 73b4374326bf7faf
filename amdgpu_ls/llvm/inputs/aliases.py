"""Stand-in names for the functions that LLVM's dumps cannot be asked for.

An unnamed function, `@0`, is dumped with no name, and `-filter-print-funcs` cuts a name at its commas.
"""

import re
from collections.abc import Callable, Sequence

from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.programs.process import Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.section import Language

_FILTER = "-filter-print-funcs="
_GLOBAL_OR_STRING = re.compile(r'@(?:"([^"]*)"|(\d+)\b)|"[^"]*"')
_ALIAS = re.compile(r"(@?)amdgpu_ls_alias_(\d+)_")
_FIRST_WITH_GAPS_IN_NUMBERS = 18


def under_aliases(
    llvm: Llvm, excerpt: Excerpt, flags: Sequence[str], run: Callable[[str, Sequence[str]], Outcome]
) -> Outcome:
    """Calls `run` with a text and flags. What it printed comes back with the real names."""
    renames_numbers = llvm.major >= _FIRST_WITH_GAPS_IN_NUMBERS
    names = sorted(
        name for name in excerpt.functions if "," in name or (renames_numbers and name.isdecimal())
    )
    asks_for_dumps = any(flag.startswith("-print-") for flag in flags)
    if not (names and asks_for_dumps and excerpt.language is Language.IR):
        return run(excerpt.text, flags)
    aliases = {name: f"amdgpu_ls_alias_{index}_" for index, name in enumerate(names)}

    def hidden(found: re.Match[str]) -> str:
        alias = aliases.get(found[1] or found[2])
        return f"@{alias}" if alias else found[0]

    def restored(found: re.Match[str]) -> str:
        name = names[int(found[2])]
        return f'@"{name}"' if found[1] and "," in name else found[1] + name

    filters = {_FILTER + name: _FILTER + alias for name, alias in aliases.items()}
    outcome = run(_GLOBAL_OR_STRING.sub(hidden, excerpt.text), [filters.get(flag, flag) for flag in flags])
    return outcome._replace(
        stdout=_ALIAS.sub(restored, outcome.stdout), stderr=_ALIAS.sub(restored, outcome.stderr)
    )
