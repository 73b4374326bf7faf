"""Names that the module or LLVM must define. IR and MIR both use them."""

from functools import cache, lru_cache

from amdgpu_ls.isa.intrinsics import intrinsic, intrinsic_names
from amdgpu_ls.model.module import Module, ModuleView
from amdgpu_ls.rules.finding import Basis, Finding
from amdgpu_ls.rules.respelling import no_such
from amdgpu_ls.syntax.names import spelt
from amdgpu_ls.syntax.nearest import nearest, one_edit_apart
from amdgpu_ls.text.span import Span

_KINDS = {"@": "function or variable", "%": "type", "!": "metadata", "$": "comdat"}
# LLVM has dropped these, and turns calls to them into plain instructions as it reads.
_RETIRED = tuple(
    f"llvm.amdgcn.{name}"
    for name in ("atomic.", "ds.f", "ds.atomic.", "global.atomic.", "flat.atomic.", "ldexp", "alignbit")
)
_MOST_PARTS = 24
_SHORTEST_TYPO = 3


def is_known(symbol: str, module: ModuleView) -> bool:
    if not symbol.startswith("@llvm."):
        return module.ask(Module.defines, symbol)
    name = symbol[1:]
    if intrinsic(name):
        return True
    if _misspelt_intrinsic(name):
        return False
    return module.ask(Module.defines, symbol) or _may_be_upgraded(name)


def unknown_symbol(symbol: str, span: Span, module: ModuleView, *, suggests: bool = True) -> Finding:
    sigil, name = symbol[0], symbol[1:]
    if symbol.startswith("@llvm."):
        meant = _misspelt_intrinsic(name) or _nearest_intrinsic(name)
        return no_such("intrinsic", name, span, meant, sigil).resting_on(Basis.INTRINSICS)
    meant = None if name.isdigit() or not suggests else module.ask(Module.nearest, symbol)
    return no_such(_KINDS[sigil], spelt(name), span, meant and spelt(meant[1:]), sigil).resting_on(
        Basis.DECLARATIONS
    )


@lru_cache(maxsize=1024)
def _misspelt_intrinsic(name: str) -> str | None:
    """The intrinsic that differs by one slip, in a part that is no word of any intrinsic's name.

    A new intrinsic may be one letter from an old one, as `wave.reduce.fmin` is, but it is made of words.
    """
    parts, words = name.split(".", _MOST_PARTS), _words()
    for index, part in enumerate(parts):
        if part in words:
            continue
        if len(part) < _SHORTEST_TYPO or not part.replace("_", "").isalpha():
            return None
        for word in one_edit_apart(part, words):
            candidate = ".".join([*parts[:index], word, *parts[index + 1 :]])
            if (found := intrinsic(candidate)) and found.name.count(".") >= index:
                return candidate if not _is_variant(part, word) else None
        return None
    return None


def _is_variant(part: str, word: str) -> bool:
    """LLVM names the signed, unsigned and float kinds of an operation by a first letter."""
    return part[0] in "sufi" and word in (part[1:], *(letter + part[1:] for letter in "sufi"))


def _may_be_upgraded(name: str) -> bool:
    family = name.split(".")[1]
    return name.startswith(_RETIRED) if family == "amdgcn" else family in _families()


@lru_cache(maxsize=1024)
def _nearest_intrinsic(name: str) -> str | None:
    """With the suffix that names its overloaded types, where it takes one."""
    parts = name.split(".", _MOST_PARTS)
    count = len(parts)
    while count > 2 and any(map(str.isdigit, parts[count - 1])):
        count -= 1
    found = nearest(".".join(parts[:count]), _names())
    if found and intrinsic(suffixed := ".".join([found, *parts[count:]])):
        return suffixed
    return found


@cache
def _names() -> frozenset[str]:
    return frozenset(intrinsic_names())


@cache
def _words() -> frozenset[str]:
    return frozenset(".".join(intrinsic_names()).split("."))


@cache
def _families() -> frozenset[str]:
    """Such as `x86` and `experimental`, in which LLVM has renamed and dropped many intrinsics."""
    return frozenset(name.split(".")[1] for name in intrinsic_names() if name.count(".") > 1)
