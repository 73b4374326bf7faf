"""Makes CHECK lines follow a rename. They describe LLVM's output, in which names stay but numbers do not."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.search import all_names, ir_function, occurrences
from amdgpu_ls.ide.names.symbol import Space, Symbol
from amdgpu_ls.ide.navigation import ir_model
from amdgpu_ls.ide.rename.check_lines import CheckLine, check_lines
from amdgpu_ls.ide.rename.renumbering import VIRTUAL_REGISTER, printed_registers
from amdgpu_ls.text.span import Edit, Span

_PLAIN = re.compile(r"[A-Za-z_][-\w.]*|[0-9]+", re.ASCII)
_NAME = r"(?P<name>[-\w$.]+)"
_LOCAL = re.compile(
    rf"""(?: %ir(?:-block)?\. | (?:%stack|%?\bbb)\.(?:[0-9]+|\{{\{{.*?\}}\}}|\[\[.*?\]\]+)\. | (?P<percent>%)
           | ^(?:\{{\{{\^\}}\}})?(?=[-\w$.]+(?::|\ =)) ){_NAME}""",
    re.VERBOSE,
)
_WORD = re.compile(r"(?<![\w$.%\[])(?:\.L)?(?P<name>[\w.][-\w.]*)")
_BEFORE_SYMBOL = re.compile(r"(?:@|\b(?:name|symbol|callee):\s+'?|^\.\w+\s+|\b[Ff]unction:? '?)$")
_AFTER_SYMBOL = re.compile(r"@|\$local|\.[a-z]")
_NAME_PATTERN = re.compile(r"%(?:\{\{|\[\[\w+:)?(\[[-\w.$]+\][+*])")
_YAML_NAME = re.compile(r"\bname:\s+'?([-\w$.]+)")


@dataclass
class Followed:
    edits: list[Edit] = field(default_factory=list)
    doubts: set[int] = field(default_factory=set)
    """The lines of the file that may no longer match."""

    def respell(self, check: CheckLine, column: int, old: str, new: str) -> None:
        """LLVM quotes any other name, and in another way in each kind of output."""
        if _PLAIN.fullmatch(new):
            start = check.column + column
            self.edits.append(Edit(Span.on_line(check.line, start, start + len(old)), new))
        else:
            self.doubts.add(check.line)


def follow(cursor: Cursor, old: Symbol, new: Symbol) -> Followed:
    followed, checks = Followed(), check_lines(cursor.source)
    if not checks:
        return followed
    if old.space is Space.VIRTUAL:
        _follow_register(cursor, checks, old, new, followed)
    elif old.space is Space.LOCAL:
        _follow_local(cursor, checks, old, new, followed)
    elif old.space is Space.GLOBAL and not old.is_numbered:
        _follow_global(cursor, checks, old.name, new.name, followed)
        if not followed.edits:
            followed.doubts |= _on_callers(cursor, checks, old)
    elif not new.is_numbered:
        _follow_spelling(checks, old, new, followed)
    if old.is_numbered and cursor.configuration.expects_failure:  # an error may quote the number as written
        followed.doubts |= {check.line for check in checks if _mentions(check.pattern, str(old))}
    if old.space is Space.GLOBAL:
        runs = (each for each in enumerate(cursor.source.buffer.lines) if "RUN:" in each[1])
        followed.doubts |= {line for line, text in runs if re.search(rf"[=,@]{re.escape(old.name)}\b", text)}
    return followed


def _follow_register(
    cursor: Cursor, checks: list[CheckLine], old: Symbol, new: Symbol, followed: Followed
) -> None:
    before = printed_registers(cursor.section, cursor.module)
    after = printed_registers(cursor.section, cursor.module, {old.name: new.name})
    changes = {before[name]: after[name] for name in after if before[name] != after[name]}
    for check in _about(checks, cursor.section.name) if changes else ():
        is_shared = len(check.functions) > 1
        for found in VIRTUAL_REGISTER.finditer(check.pattern):
            if found["name"] in changes and is_shared:
                followed.doubts.add(check.line)
            elif found["name"] in changes:
                followed.respell(check, found.start("name"), found["name"], changes[found["name"]])
        if _stops_matching(check, changes) or re.search(r"\bid: [0-9]", check.pattern):
            followed.doubts.add(check.line)


def _follow_local(
    cursor: Cursor, checks: list[CheckLine], old: Symbol, new: Symbol, followed: Followed
) -> None:
    known = _locals(cursor, old.function)
    registers = {
        each.symbol.name
        for section in cursor.source.functions()
        if section.name == old.function and not section.is_ir
        for each in all_names(section, cursor.module)
        if each.symbol.space is Space.VIRTUAL
    }
    for check in _about(checks, old.function):
        neighbours = (name for name in check.functions if name != old.function)
        is_shared = any(old.name in _locals(cursor, name) for name in neighbours)
        for found in _LOCAL.finditer(check.pattern):
            name = found["name"]
            if found["percent"] and (
                name in registers or name.startswith(("bb.", "stack.")) > (name in known)
            ):
                continue
            if old.is_numbered:  # what a number stands for after the pass is anyone's guess
                is_doubtful = name.isdigit() and (found["percent"] is None or not registers)
            elif _stem(name, known) == old.name and not is_shared:
                followed.respell(check, found.start("name"), old.name, new.name)
                continue
            else:
                is_doubtful = name == new.name or _may_be_made_of(name, old.name, known)
                is_doubtful &= name != old.function
            if is_doubtful or (is_shared and name == old.name):
                followed.doubts.add(check.line)
        for found in _YAML_NAME.finditer(check.pattern):  # a stack object, or a kernel's argument
            if found[1] == old.name != old.function:
                followed.respell(check, found.start(1), old.name, new.name)
        if _stops_matching(check, {old.name: new.name}):
            followed.doubts.add(check.line)
    inlined = re.compile(rf"(?<![\w.]){re.escape(old.name)}\.i\d*\b")
    elsewhere = (check for check in checks if old.function not in check.functions)
    followed.doubts |= {check.line for check in elsewhere if inlined.search(check.pattern)}


def _follow_global(cursor: Cursor, checks: list[CheckLine], old: str, new: str, followed: Followed) -> None:
    """Assembly has symbols with no sigil, where a mnemonic or a modifier may be spelt the same."""
    known = {symbol[1:] for symbol in cursor.module.symbols() if symbol[0] == "@"}
    known |= {section.name for section in cursor.source.functions()}
    for check in checks:
        for found in _WORD.finditer(check.pattern):
            name, start = found["name"], found.start("name")
            before, after = check.pattern[:start], check.pattern[start + len(old) :]
            is_first = before in ("", "{{^}}")
            if _stem(name, known) != old:
                is_symbol = check.is_label or before.endswith("@")
                is_fragment = check.is_label and len(name) > 3 and name in old and name not in known
                if is_fragment or (is_symbol and _may_be_made_of(name, old, known)):
                    followed.doubts.add(check.line)
            elif (
                check.is_label
                or _BEFORE_SYMBOL.search(before)
                or _AFTER_SYMBOL.match(after)
                or (is_first and after.startswith(":"))
            ):
                followed.respell(check, start, old, new)
            elif not is_first:  # where a mnemonic stands
                followed.doubts.add(check.line)


def _on_callers(cursor: Cursor, checks: list[CheckLine], callee: Symbol) -> set[int]:
    """Passes know library functions by name, and may have replaced the calls. One line for each caller."""
    declaration = cursor.module.declaration(str(callee))
    if not declaration or not declaration.signature or declaration.signature.has_body:
        return set()
    firsts = {name: check.line for check in reversed(checks) for name in check.functions}
    callers = {found.section.name for found in occurrences(cursor, callee)}
    return {line for name, line in firsts.items() if name in callers}


def _follow_spelling(checks: list[CheckLine], old: Symbol, new: Symbol, followed: Followed) -> None:
    """Of a type, a comdat or a numbered global."""
    spelling = re.compile(rf"{re.escape(str(old))}(?![-\w$.])")
    for check in checks:
        if old.is_numbered and re.search(rf"{re.escape(old.space.sigil)}[0-9]", check.pattern):
            followed.doubts.add(check.line)
        for found in () if old.is_numbered else spelling.finditer(check.pattern):
            followed.respell(check, found.end() - len(old.name), old.name, new.name)


def _about(checks: list[CheckLine], function: str) -> Iterator[CheckLine]:
    return (check for check in checks if function in check.functions)


def _locals(cursor: Cursor, function: str) -> set[str]:
    home = ir_function(cursor, function)
    model = ir_model(cursor, home) if home else None
    return {*model.values, *model.labels} if model else set()


def _stem(name: str, known: Collection[str]) -> str:
    """Passes name what they make after what it came from, as in `loop.preheader`."""
    while name and name not in known:
        name = name.rpartition(".")[0]
    return name


def _may_be_made_of(name: str, old: str, known: Collection[str]) -> bool:
    """As `x1` and `a.x_crit_edge` are, or a pattern that stops short of the name's end."""
    is_part = re.search(rf"(?<![A-Za-z0-9]){re.escape(old)}(?![A-Za-z])", name) or old.startswith(name)
    return bool(is_part) and name not in known


def _mentions(pattern: str, spelling: str) -> bool:
    return bool(re.search(rf"{re.escape(spelling)}(?![0-9])", pattern))


def _stops_matching(check: CheckLine, changes: Mapping[str, str]) -> bool:
    """Whether a pattern such as `%[0-9]+` took an old name and does not take the new one."""
    for letters in _NAME_PATTERN.findall(check.pattern):
        with suppress(re.error):
            if any(re.fullmatch(letters, a) and not re.fullmatch(letters, b) for a, b in changes.items()):
                return True
    return False
