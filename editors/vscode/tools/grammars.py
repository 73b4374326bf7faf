"""Writes the TextMate grammars into a folder. IR's words come from the server's own lexer."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from amdgpu_ls.syntax.ir import keywords

Rule = dict[str, Any]

NAME = r'(?:[-\w.$]+|"[^"]*")'
WORD_END = r"(?![\w.$-])"
EMBEDDED = "meta.embedded.block.llvm"
"""VS Code takes such a block for IR, so that a comment in it is toggled with `;` and not with `#`."""


def token(scope: str, pattern: str) -> Rule:
    return {"name": scope, "match": pattern}


def groups(pattern: str, *scopes: str) -> Rule:
    return {"match": pattern, "captures": {str(n): {"name": scope} for n, scope in enumerate(scopes, 1)}}


def words(scope: str, choices: Iterable[str]) -> Rule:
    return token(scope, rf"\b(?:{'|'.join(sorted(choices))}){WORD_END}")


def use(*names: str) -> list[Rule]:
    return [{"include": f"#{name}"} for name in names]


def comment(opener: str) -> Rule:
    return {"name": "comment.line", "begin": opener, "end": "$", "patterns": use("run", "check")}


def yaml_block(header: str, scopes: list[str], contents: str) -> Rule:
    """It ends at the next line of YAML, so a half-typed line cannot spoil the rest of the file."""
    return {
        "begin": rf"^{header}[ \t]*(\|[-+\d]*)",
        "beginCaptures": groups("", *scopes, "keyword.operator")["captures"],
        "while": r"^(?!---|\.\.\.|#|[\w-]+:)",
        "contentName": EMBEDDED,
        "patterns": use(contents),
    }


STRING = token("string.quoted.double", r'(?:\bc)?"[^"]*"?')
NUMBER = token("constant.numeric", r"(?<![\w.])[-+]?(?:[usf]?0x[KLMHR]?\h+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\b")
GLOBAL = token("entity.name.function", f"@{NAME}")
METADATA = token("entity.name.function.decorator", r"![-\w.$]+|#\w+")
BLOCK_COMMENT = {"name": "comment.block", "begin": r"/\*", "end": r"\*/"}
TYPES = [words("support.type", [*keywords.TYPES, "label", "metadata", r"i\d+"])]
CONSTANTS = words("constant.language", keywords.CONSTANTS)

LIT_WORDS = "RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|REDEFINE"
NO_PREFIX = rf"(?!(?:{LIT_WORDS}|NOTE|TODO|FIXME|XXX|COM|XUN)\b)"
RUN = {
    "begin": rf"\b(?:{LIT_WORDS}):",
    "beginCaptures": {"0": {"name": "keyword.control.lit"}},
    "end": "$",
    "patterns": [token("variable.other.lit", r"%(?:\{[^}]*\}|\w+)")],
}
CHECK = {
    "begin": rf"\G[;#]*\s*{NO_PREFIX}([A-Z][A-Z0-9]*(?:[-_]\w+)*(?:\{{LITERAL\}})?:)",
    "beginCaptures": {"1": {"name": "storage.type.filecheck"}},
    "end": "$",
    "patterns": [
        token("string.regexp.filecheck", r"\{\{.*?\}\}+"),
        token("variable.other.filecheck", r"\[\[.*?\]\]+"),
    ],
}
IR = [
    comment(";"),
    BLOCK_COMMENT,
    groups(rf"^\s*({NAME}):(?=\s*(?:;|$))", "entity.name.label"),
    groups(rf"\b(label)\s+(%{NAME})", "support.type", "entity.name.label"),
    token("variable.other", f"[%$]{NAME}"),
    GLOBAL,
    METADATA,
    STRING,
    NUMBER,
    token("variable.other.property", r"\b\w+(?=:)"),
    *TYPES,
    CONSTANTS,
    words("keyword.control", keywords.OPCODES),
    token("constant.other", r"\b[A-Z]\w*"),
    token("storage.modifier", r"\b(?!x\b)[a-z]\w*"),
]
MACHINE_CODE = [
    comment(";"),
    BLOCK_COMMENT,
    token("entity.name.label", r"%?\bbb\.\d+[-\w.$]*"),
    token("storage.type", r"\b(?:liveins|successors|predecessors):"),
    groups(rf"(%{NAME})(?:(:)(\w+))?", "variable.other", "punctuation.separator", "support.type"),
    token("variable.language", r"\$\w+"),
    token("entity.name.function", f"[@&]{NAME}"),
    METADATA,
    STRING,
    NUMBER,
    token("keyword.control", r"\b[A-Z]\w*"),
    token("support.type", r"\b[sp]\d+\b"),
    *TYPES,
    token("storage.modifier", r"\b(?!x\b)[a-z][-\w]*"),
]
YAML = [
    comment(r"(?<!\S)#"),
    yaml_block("(---)", ["keyword.operator"], "ir"),
    yaml_block("(body):", ["entity.name.tag"], "machine-code"),
    token("keyword.operator", r"^(?:---|\.\.\.)"),
    groups(r"^(name):\s*([^\s#]+)", "entity.name.tag", "entity.name.function"),
    token("entity.name.tag", r"\b[\w-]+(?=:(?:\s|$))"),
    token("string.quoted.single", r"'[^']*'?"),
    STRING,
    NUMBER,
    CONSTANTS,
]
DUMP = [
    token("markup.heading", r"^(?:[#;] )?\*\*\* IR .*"),
    {
        "begin": r"^# Machine code for function .*",
        "beginCaptures": {"0": {"name": "comment.line"}},
        "end": r"^(?=# End machine code|(?:[#;] )?\*\*\* IR )",
        "patterns": [token("comment.line.slot", r"^\d+B\b"), *use("machine-code")],
    },
    token("comment.line", r"^# .*"),
    *use("ir"),
]
ASSEMBLY = [
    comment(r";|//|^\s*#"),
    BLOCK_COMMENT,
    {
        "begin": r"^\s*(\.amdgpu(?:_pal)?_metadata)\b",
        "end": r"^\s*(\.end_amdgpu\w+)",
        "captures": groups("", "storage.modifier")["captures"],
        "patterns": [token("entity.name.tag", r"[.\w]+(?=:(?:\s|$))"), STRING, NUMBER, CONSTANTS],
    },
    groups(r"^(\h{8,16} )?<(.+)>:", "constant.numeric", "entity.name.label"),
    groups(rf"^\s*({NAME}):", "entity.name.label"),
    groups(r"^\s*([\w.$]+)\s*=", "variable.other.constant"),
    groups(r"^\s*(\.\w+)", "storage.modifier"),
    token("variable.parameter", r"\\\w+"),
    groups(r"(?:^|::)\s*([a-z]\w+)", "keyword.control"),
    token(
        "variable.language",
        r"\b(?:(?:[sva]|acc|ttmp)(?:\d+\b|\[[\d:]+\]|(?=\[))|(?:exec|vcc)(?:_lo|_hi)?\b|(?:m0|scc)\b)",
    ),
    token("entity.name.label", r"\.L\w+"),
    token("variable.other.property", r"\b[a-z]\w*(?=[:(])"),
    STRING,
    NUMBER,
]
SHARED = {"run": RUN, "check": CHECK, "ir": {"patterns": IR}, "machine-code": {"patterns": MACHINE_CODE}}


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, patterns in {"ir": use("ir"), "mir": YAML, "dump": DUMP, "asm": ASSEMBLY}.items():
        grammar = {"scopeName": f"source.amdgpu-ls.{name}", "patterns": patterns, "repository": SHARED}
        (folder / f"{name}.json").write_text(json.dumps(grammar), encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
