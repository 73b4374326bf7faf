"""The assembler's tables: the opcodes that a mnemonic may mean, and how their operands are written."""

import re
from collections import defaultdict

from tools.tables.labels import OPERAND_NAMES
from tools.tables.rows import Json, SharedRows, Tables

_WORD = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|[^\s,])+")
_COMMENT = re.compile(r"/\*.*?\*/")
# LLVM takes some names of its own records as aliases, by accident.
_OPCODE_ONLY = re.compile(r"_(t16|fake16|e32|e64|dpp8?|sdwa|gfx\d+)(_|$)")
_FLAGS = {"addr64", "idxen", "offen", "tfe", "lds", "gds", "done", "row_en"}
_LITERALS = {"vcc": "vcc", "vcc_lo": "vcc", "off": "off", "m0": "m0", "::": "::"}
# An immediate's syntax, by how the printer starts it.
_SYNTAXES = {
    "hwreg": r"hwreg\(",
    "sendmsg": r"sendmsg\(",
    "gpr_idx": r"gpr_idx\(",
    "waitcnt": r"(vm|exp|lgkm)cnt\(",
    "depctr": r"depctr_",
    "delay": r"instid",
    "attribute": r"attr\d",
    "parameter": r"p\d",
    "export_target": r"mrt\d",
    "number": r"\d",
}


def form_tables(backend: Json, assembler: Json) -> Tables:
    opcodes = _Opcodes(backend["opcodes"])
    found: dict[str, dict[tuple[str, int], int]] = defaultdict(lambda: defaultdict(int))
    layouts, sets = SharedRows(), SharedRows()
    for mnemonic, number, takers in assembler["entries"]:
        if "1" not in takers or _OPCODE_ONLY.search(mnemonic):
            continue
        real, samples = backend["opcodes"][number], assembler["samples"][str(number)]
        words = _words(samples[0])
        key = f"{mnemonic}::{words[words.index('::') + 1]}" if "::" in words else mnemonic
        operands = _operands(real, samples)
        for meant in opcodes.meant_by(real):
            layout = [_encoding(real), _renumbered(operands, real, meant), sorted(_FLAGS & {*words})]
            found[key][meant["name"], layouts.number(layout)] |= int(takers[::-1], 2)
    aliases: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for bit, one in enumerate(assembler["assemblers"]):
        for alias, mnemonic in one["aliases"]:
            if not _OPCODE_ONLY.search(alias):
                aliases[alias][mnemonic] |= 1 << bit
    return {
        "assemblers": {f"{a['cpu']}/{a['wave_size']}": bit for bit, a in enumerate(assembler["assemblers"])},
        "assembly-forms": {
            key: [[*form, sets.number(takers)] for form, takers in sorted(forms.items(), key=_preference)]
            for key, forms in found.items()
        },
        "assembly-aliases": {
            alias: [[mnemonic, sets.number(takers)] for mnemonic, takers in meanings.items()]
            for alias, meanings in aliases.items()
        },
        "assembly-layouts": layouts.rows,
        "assembler-sets": sets.rows,
        "dpp-pseudos": opcodes.dpp_pseudos(),
    }


class _Opcodes:
    def __init__(self, opcodes: Json) -> None:
        self._by_name = {opcode["name"]: opcode for opcode in opcodes}
        self._pseudos = defaultdict(list)
        for opcode in opcodes:
            for number in set(opcode["encodings"]):
                if 0 <= number < len(opcodes):
                    self._pseudos[opcodes[number]["name"]].append(opcode)

    def meant_by(self, real: Json) -> Json:
        """The opcodes that MIR has for an encoding. The operands as written decide between them."""
        name = (self._pseudo(real) or real)["name"]
        names = [
            re.sub(r"^(V_MFMA\w+?)((?:_vgprcd)?_e64)$", r"\1_mac\2", name),
            re.sub(r"^(IMAGE_ATOMIC\w+?)(_V\d_V)", r"\1_NORTN\2", name),
            name,
            name.replace("twoaddr", "threeaddr"),
            # No pseudo has DPP's `fi`.
            self._plain(real)["name"] if "fi" in _names(real) and "dpp_ctrl" in _names(real) else name,
        ]
        return [self._by_name[each] for each in dict.fromkeys(names) if each in self._by_name]

    def dpp_pseudos(self) -> dict[str, str]:
        pairs = (
            (name, self._pseudo(self._by_name.get(name.replace("_dpp8", "_dpp"), real)))
            for name, real in self._by_name.items()
            if {"fi", "dpp8"} & {*_names(real)} and "_dpp" in name
        )
        return {name: pseudo["name"] for name, pseudo in pairs if pseudo}

    def _plain(self, real: Json) -> Json:
        """An encoding that differs from another only in how it spells `vcc` stands for that one."""
        return self._by_name.get(re.sub(r"(_dpp8?|_sdwa)_w(?:32|64)", r"\1", real["name"]), real)

    def _pseudo(self, real: Json) -> Json:
        """Of those that share an encoding, the one most like it. The others add facts that assembly lacks."""
        real = self._plain(real)

        def distance(pseudo: Json) -> Json:
            marks = [
                (mark in pseudo["name"]) != (mark in real["name"]) for mark in ("VBUFFER", "gfx80", "gfx11")
            ]
            return len({*_names(pseudo)} ^ {*_names(real)}), marks, len(pseudo["name"]), pseudo["name"]

        by_name = (
            self._by_name.get(real["name"].removesuffix("_vi")) if real["name"].endswith("_vi") else None
        )
        return min(self._pseudos.get(real["name"], ()), key=distance, default=by_name)


def _names(opcode: Json) -> list[str]:
    return [[*OPERAND_NAMES, ""][operand["name"]] for operand in opcode["operands"]]


def _words(text: str) -> list[str]:
    return _WORD.findall(_COMMENT.sub("", text))


def _encoding(real: Json) -> str:
    """The suffix that asks for it."""
    is_vop3, is_sdwa, is_dpp = (real["tsflags"] >> bit & 1 for bit in (10, 14, 15))
    if is_dpp or "dpp8" in _names(real):
        return "_e64_dpp" if is_vop3 or "_e64" in real["assembly"] else "_dpp"
    return "_sdwa" if is_sdwa else "_e64" if is_vop3 else "_e32"


def _operands(real: Json, samples: list[str]) -> Json:
    """What is written before the modifiers: each a syntax, and the operands that it gives."""
    names, words = _names(real), _words(samples[0])[1:]
    if "tgt" in names:
        return [
            ["export_target", names.index("tgt")],
            *(["export", names.index(f"src{n}")] for n in range(4)),
        ]
    changed = defaultdict(list)  # the immediates that each word shows
    for index, sample in enumerate(samples[1:]):
        raised = _words(sample)[1:]
        if syntax := next(
            (s for s in ("waitcnt", "depctr", "delay") if _syntax(" ".join(raised)) == s), None
        ):
            return [[syntax, index]]
        if names[index] == "simm16" and _syntax(" ".join(words)) == "depctr":
            return [["depctr", index]]
        if raised and not words and _syntax(raised[0]):
            return [["number", index]]
        if len(raised) == len(words):
            for position in range(len(words)):
                changed[position] += [index] * (raised[position] != words[position])
    operands: Json = []
    for position, word in enumerate(words):
        if word in _LITERALS:
            operands.append([_LITERALS[word]])
        elif re.fullmatch(r"v\d+|\[v.*", word):
            operands.append(["list" if "[" in word else "source", *map(int, re.findall(r"\d+", word))])
        elif syntax := _syntax(word):
            operands.append([syntax, *changed[position]])
    return operands


def _syntax(word: str) -> str | None:
    return next((name for name, start in _SYNTAXES.items() if re.match(start, word)), None)


def _renumbered(operands: Json, real: Json, meant: Json) -> Json:
    old, new = _names(real), _names(meant)
    return [[syntax, *(new.index(old[i]) if old[i] else i for i in indices)] for syntax, *indices in operands]


def _preference(form: Json) -> Json:
    """The sort is stable, so the assembler's own order holds but for these."""
    (name, _), _ = form
    return (
        name.startswith("IMAGE") and "_nsa" not in name,  # `[v0, v1]` is also a way to write `v[0:1]`
        name.startswith("DS_") and not name.endswith("_gfx9"),  # where it need not, it does not read m0
        name.endswith("_ci"),
    )
