"""Completion in IR."""

import re

from amdgpu_ls.ide.completion.offer import Category, Offer, Place, intrinsics, module_symbols, words
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.quoting import ir_spelling
from amdgpu_ls.ide.targets import target_at
from amdgpu_ls.ide.value_types import ir_type
from amdgpu_ls.isa.immediates import address_space_name
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.syntax.comments import strip_ir_line
from amdgpu_ls.syntax.ir import keywords

_WORD = re.compile(r"(?<![-\w$.%@!#])[%@!#]?[-\w$.]*$")
_OPCODE_PLACE = re.compile(r"\s*(?:%\S+\s*=\s+)?(?:(?:must|no)?tail\s+)?")
_LABEL_PLACE = re.compile(r"\blabel\s+$|\bphi\b.*\[[^\[\]]*,\s*$")
_PREDICATE_PLACE = re.compile(
    r"\b([if]cmp)\s+(?:(?:samesign|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc)\s+)*$"
)
_TYPE = r"(?:\b(?:i[0-9]+|half|bfloat|float|double|ptr(?: addrspace\([0-9]+\))?)|<[0-9]+ x [^<>]+>)"
_TYPE_BEFORE = re.compile(rf"({_TYPE})\s+(?:[^\s,]+,\s*)?$")
_SCOPE_PLACE = re.compile(r'syncscope\("([-\w]*)$')
_SCOPES = "agent workgroup wavefront singlethread cluster"
_TYPES = "i32 i64 i1 i16 i8 float half double bfloat ptr void label metadata token"
_ADDRESS_SPACES = range(10)
_NO_RESULT = frozenset(("store", "fence", "ret", "br", "switch", "unreachable"))


def ir_place(cursor: Cursor, before: str) -> Place | None:
    code, closer = strip_ir_line(before, "")
    if scope := _SCOPE_PLACE.search(code):
        names = [*_SCOPES.split(), "one-as", *(f"{name}-one-as" for name in _SCOPES.split())]
        return Place(scope.start(1), [Offer(Category.CHOICE, names)])
    word = _WORD.search(before)
    if closer or len(code) < len(before) or word is None:
        return None
    return Place(word.start(), _offers(cursor, before[: word.start()], word[0]))


def _offers(cursor: Cursor, lead: str, word: str) -> list[Offer]:
    function = _enclosing_function(cursor)
    if word.startswith("@"):
        return [module_symbols(cursor, "@", Category.FUNCTION), intrinsics()]
    if word.startswith(("#", "!", "$")):
        return [module_symbols(cursor, word[0], Category.KEY)]
    if lead.endswith("addrspace(") and target_at(cursor).is_amdgcn:
        numbers = [str(number) for number in _ADDRESS_SPACES]
        return [Offer(Category.CHOICE, numbers, lambda number: address_space_name(int(number)) or "")]
    if function and _LABEL_PLACE.search(lead):
        return [Offer(Category.BLOCK, [f"%{ir_spelling(name)}" for name in function.labels])]
    if word.startswith("%"):
        types = module_symbols(cursor, "%", Category.TYPE)
        if not lead.strip():  # a new value's name
            return []
        return [_values(cursor, function, lead), types] if function else [types]
    if re.match(r"-?[0-9]", word) or (not word and lead.endswith(("=", ":", "("))):
        return []
    return _keywords(cursor, function, lead)


def _enclosing_function(cursor: Cursor) -> IrFunction | None:
    """A function's section also holds the blank lines after its `}`."""
    function, section = cursor.function, cursor.section
    above = cursor.code_above
    is_inside = above and all(section.code.lines[line].strip() != "}" for line in above[-2:])
    return function if is_inside and isinstance(function, IrFunction) else None


def _keywords(cursor: Cursor, function: IrFunction | None, lead: str) -> list[Offer]:
    if function and _OPCODE_PLACE.fullmatch(lead):
        opcodes = keywords.OPCODES | keywords.TAILS
        return [words(Category.OPCODE, opcodes - _NO_RESULT if "=" in lead else opcodes)]
    if not lead.strip():
        return [words(Category.KEYWORD, keywords.ENTITIES)]
    if comparison := _PREDICATE_PLACE.search(lead):
        return [words(Category.CHOICE, keywords.PREDICATES[comparison[1]])]
    types = [words(Category.TYPE, _TYPES), module_symbols(cursor, "%", Category.TYPE)]
    others = words(Category.KEYWORD, keywords.KEYWORDS - keywords.OPCODES - keywords.ENTITIES)
    if function and _TYPE_BEFORE.search(lead):
        constants = words(Category.CHOICE, "poison zeroinitializer null true false undef")
        return [_values(cursor, function, lead), constants, *types, others]
    conventions = frozenset(
        name for name in keywords.CONVENTIONS if name.startswith("amdgpu") and not function
    )
    return [words(Category.KEYWORD, conventions), *types, others]


def _values(cursor: Cursor, function: IrFunction, lead: str) -> Offer:
    """Those of the type that is written before the cursor come first, and among them the nearest above."""
    written = _TYPE_BEFORE.search(lead)
    line = len(cursor.code_above)
    defined = ((name, getattr(value, "line", -1)) for name, value in function.values.items())
    lines = dict(sorted(defined, key=lambda pair: pair[1]))
    names = [name for name, at in lines.items() if at < line][::-1]
    names += [name for name, at in lines.items() if at > line or (at == line and "phi" in lead)]
    if written:
        names.sort(key=lambda name: function.values[name].type != written[1])
    spelt = {f"%{ir_spelling(name)}": name for name in (*names, *sorted(function.damaged_names))}
    return Offer(Category.VALUE, list(spelt), lambda name: ir_type(function, spelt[name]))
