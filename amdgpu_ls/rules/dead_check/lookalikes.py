"""Finds comments that look like FileCheck directives and that FileCheck passes over."""

import re
from collections.abc import Iterator, Set
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.syntax.filecheck import (
    DEFAULT_PREFIX,
    SUFFIXES,
    comment_prefixes,
    live_prefixes,
    prefixes_named_in,
)
from amdgpu_ls.syntax.nearest import one_edit_apart
from amdgpu_ls.syntax.run_lines import RunLine, Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_SUFFIX = rf"-(?:{'|'.join(SUFFIXES)}|COUNT-\d+)"
_MODIFIERS = r"\{[ \t]*LITERAL(?:[ \t]*,[ \t]*LITERAL)*[ \t]*\}"
_DIRECTIVE = re.compile(rf"(?P<prefix>.+?)(?P<suffix>{_SUFFIX})?")
_OFF_MARK = re.compile(
    r"(?:^|[-_])(?:X+|FIXME|TODO|XFAIL|DISABLED?|OFF|SKIP|COM|BUG|BROKEN|DONT|NOTE|WANT(?:ED)?|IDEAL)(?:[-_]|$)",
    re.IGNORECASE,
)
_OFF_LETTERS = re.compile(r"^(?:[xX]+|_+|NO(?=[-_]?CHECK))[-_]?|[-_]?[xX]+$")
_PROCESSOR = re.compile(r"(?:GFX|gfx)\d+\w*|CHECK|GCN|GISEL|SDAG")
_CAPITALS = re.compile(r"[A-Z][-A-Z\d_]+")
# A capture or a regular expression, an AMDGPU mnemonic or directive, or the start of a statement.
_PATTERN = re.compile(r"\[\[|\{\{|^(?:[%$@.!]\w|(?:[sv]|ds|buffer|global|flat|scratch|image)_\w|[SVG]_\w)")
_SENTENCE = re.compile(r"(?:[A-Za-z][a-z']*[,.]? +){2}[A-Za-z][a-z']*\b(?!_)")
_LIT_KEYWORDS = {"RUN", "REQUIRES", "UNSUPPORTED", "DEFINE", "REDEFINE", "UTC_ARGS", "ALLOW_RETRIES"}
_SHORTEST_TYPO = 4
_SHORTEST_WITH_WRONG_LETTER = 7


class Cause(Enum):
    NO_COLON = auto()
    BAD_SUFFIX = auto()
    BAD_PREFIX = auto()
    """One slip away from a prefix that is on."""
    UNUSED_PREFIX = auto()


class DeadLine(NamedTuple):
    span: Span
    """The directive with its colon, in the section's own lines."""
    word: str
    prefix: str
    cause: Cause
    meant: str = ""
    """The right text for `span`, where that is clear."""


def dead_lines(section: Section, script: Script) -> Iterator[DeadLine]:
    live = live_prefixes(script.runs)
    if live is None or (not live and script.disabled):
        return
    text = "\n".join(["", *section.lines])
    reader = _Reader(live, _parked(script.disabled, script.runs), text)
    row, position = -1, 0
    for found in _suspects(live).finditer(text):
        row += text.count("\n", position, found.start() + 1)
        position = found.start() + 1
        if diagnosis := reader.diagnose(found["word"], found["colon"] or "", found["rest"].strip()):
            end = found.end("colon") if found["colon"] else found.end("word")
            span = Span.on_line(row, found.start("word") - position, end - position)
            yield DeadLine(span, found["word"], *diagnosis)


@lru_cache(maxsize=16)
def _suspects(live: frozenset[str]) -> re.Pattern[str]:
    """Comments whose first word may be a directive. Sound ones cost no Python code."""
    return re.compile(
        rf"""\n[ \t]*+(?:[;\#]|//)++[ \t]*+(?!{_live_directive(live)})
            (?P<word>[-\w]*[A-Z\d][-\w]*+|[-\w]+(?=:))(?:{_MODIFIERS})?+(?P<colon>[ \t]*:|;)?(?P<rest>.*)""",
        re.VERBOSE,
    )


def _live_directive(live: Set[str]) -> str:
    return rf"(?:{'|'.join(map(re.escape, live)) or '(?!)'})(?:{_SUFFIX})?(?:{_MODIFIERS})?:"


@lru_cache(maxsize=16)
def _parked(disabled: tuple[str, ...], runs: tuple[RunLine, ...]) -> frozenset[str]:
    return frozenset(comment_prefixes(runs).union(*map(prefixes_named_in, disabled)))


_Diagnosis = tuple[str, Cause, str]
"""The prefix, the cause and what was meant."""


class _Reader:
    def __init__(self, live: frozenset[str], parked: frozenset[str], text: str) -> None:
        self._live, self._parked, self._text = live, parked, text
        self._used_as_prefix: dict[str, bool] = {}

    def diagnose(self, word: str, colon: str, rest: str) -> _Diagnosis | None:
        parts = _DIRECTIVE.fullmatch(word)
        assert parts
        prefix, suffix = parts["prefix"], parts["suffix"] or ""
        if prefix in self._live:
            is_directive = suffix or colon or _PATTERN.search(rest) or self._is_unlike_prose(prefix, rest)
            found = (prefix, Cause.NO_COLON, f"{word}:") if is_directive else None
        elif prefix in self._parked or prefix in _LIT_KEYWORDS or self._is_switched_off(prefix):
            found = None
        elif colon.endswith(":"):
            found = self._misspelt(word, prefix, suffix) or self._unused(prefix, suffix, rest)
        else:
            found = (prefix, Cause.UNUSED_PREFIX, "") if suffix and _CAPITALS.fullmatch(word) else None
        # FileCheck takes a directive anywhere on a line.
        is_checked = found and re.search(rf"(?<![-\w]){_live_directive(self._live)}", rest)
        return None if is_checked else found

    def _is_unlike_prose(self, prefix: str, rest: str) -> bool:
        """`CHECK ret void`, but not `VI has no such instruction`, nor a heading such as `GFX9`."""
        if prefix == DEFAULT_PREFIX:
            return bool(rest) and not re.match(r"(?:that|if|whether|the|for|lines?|is|are|and|to)\b", rest)
        return bool(re.match(r"(?:ret|br|call|store|define|declare|exp) \S+|\w+:(?: |$)|; |bb\.\d", rest))

    def _is_switched_off(self, prefix: str) -> bool:
        bare = _OFF_LETTERS.sub("", prefix)
        is_marked = bare != prefix and (bare in self._live or prefix[0] in "xX_" or _PROCESSOR.match(bare))
        return bool(is_marked or _OFF_MARK.search(prefix))

    def _misspelt(self, word: str, prefix: str, suffix: str) -> _Diagnosis | None:
        for live in sorted(self._live, key=len, reverse=True):
            tail = word.removeprefix(live)
            if tail != word and (right := _nearest_suffix(tail)):
                return live, Cause.BAD_SUFFIX, f"{live}-{right}:"
            if tail != word and re.fullmatch(rf"-COUNT|(?:{_SUFFIX}){{2}}|-(?:NEXT|DAG)-?\d+", tail):
                return live, Cause.BAD_SUFFIX, ""
        meant = _nearest_prefixes(prefix, self._live)
        if len(meant) == 1 and (suffix or prefix.isupper()):
            return prefix, Cause.BAD_PREFIX, f"{meant[0]}{suffix}:"
        return None

    def _unused(self, prefix: str, suffix: str, rest: str) -> _Diagnosis | None:
        """A word and a colon also start prose, so it takes a sign that the word is a prefix."""
        is_prefix = bool(suffix) or (
            bool(_CAPITALS.fullmatch(prefix))
            and (
                self._has_suffix_elsewhere(prefix)
                or (
                    bool(_PATTERN.search(rest))
                    and (self._is_familiar(prefix) or "[[" in rest or "{{" in rest)
                )
                or (self._is_familiar(prefix) and bool(rest) and not _SENTENCE.match(rest))
                or prefix == DEFAULT_PREFIX
            )
        )
        return (prefix, Cause.UNUSED_PREFIX, "") if is_prefix else None

    def _is_familiar(self, prefix: str) -> bool:
        stem = prefix.partition("-")[0]
        return bool(
            _PROCESSOR.match(prefix) or stem in self._live or stem in ("SI", "CI", "VI", "EG", "R600")
        )

    def _has_suffix_elsewhere(self, prefix: str) -> bool:
        if prefix not in self._used_as_prefix:
            self._used_as_prefix[prefix] = bool(
                re.search(rf"{prefix}(?<![-\w]{prefix}){_SUFFIX}:", self._text)
            )
        return self._used_as_prefix[prefix]


def _nearest_suffix(tail: str) -> str:
    """For `-NXET`, `_NEXT`, `-next`, `NEXT` and `-COUNT2`."""
    name = tail.lstrip("-_").upper()
    if count := re.fullmatch(r"(?:COUNT|CONUT|COUTN|CUONT|COUT|CONT)[-_]?(\d+)", name):
        return f"COUNT-{count[1]}"
    if name in SUFFIXES:
        return name
    near = set(one_edit_apart(name, SUFFIXES)) if tail[:1] in "-_" and name.isalpha() else set()
    return near.pop() if len(near) == 1 and name not in ("SDAG", "NAME", "NEW", "OPT") else ""


@lru_cache(maxsize=1024)
def _nearest_prefixes(prefix: str, live: frozenset[str]) -> list[str]:
    """Another number, or another letter in a short name, is another processor and no slip."""

    def is_slip(name: str) -> bool:
        same_numbers = re.findall(r"\d+\w?", name) == re.findall(r"\d+\w?", prefix)
        is_long = len(name) >= (_SHORTEST_WITH_WRONG_LETTER if len(name) == len(prefix) else _SHORTEST_TYPO)
        return same_numbers and (sorted(name) == sorted(prefix) or is_long or name == DEFAULT_PREFIX)

    near = {name for name in one_edit_apart(prefix, live) if is_slip(name)}
    return sorted(near | {name for name in live if name.upper() == prefix.upper()})
