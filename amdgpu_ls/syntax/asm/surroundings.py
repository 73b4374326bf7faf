"""What the rest of an assembly file means to one function. It holds no position."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amdgpu_ls.syntax.asm.boundaries import branch_destination
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.lines import statements_in
from amdgpu_ls.syntax.asm.metadata import kernel_lists, pal_entry_points, pal_ps_inputs
from amdgpu_ls.syntax.asm.outline import read_outline
from amdgpu_ls.syntax.asm.scanner import SETS, Scanner, ScannerState

_PREPROCESSOR = re.compile(r'^[ \t]*#(?:include[ \t]*[<"]|define[ \t]+\w|if(?:n?def)?[ \t])', re.MULTILINE)
_RESOURCE = re.compile(r'\.(?:(?:max_)?num(?:bered)?_\w+|private_seg_size|uses_\w+|has_\w+)"?$')
_IS_CALLED = {"; Function info:": True, "; Kernel info:": False}
_NOTE = re.compile(r"; (?:COMPUTE_PGM_RSRC2:)?(\w+)(?::| =) (\d{1,10})\b")
_RESOURCES = (
    *("num_vgpr", "num_agpr", "numbered_sgpr", "private_seg_size"),
    *("uses_vcc", "uses_flat_scratch", "has_dyn_sized_stack", "has_recursion"),
)
_WORDS = re.compile(r"-?(?:[1-9]\d*|0x\w+)")  # how far that is, only the assembler knows
_PRINTED = re.compile(r"\s*; %bb\.\d|\.?L?BB\d+_\d+:|\s*\.set \S+\.num_vgpr")

Values = tuple[tuple[str, int | None], ...]


class AsmFile(NamedTuple):
    cpu: str | None = None
    features: str = ""
    system: str = ""
    wave_size: int | None = None
    """That of all its kernels' descriptors."""
    kernel_list: str = ""
    """The YAML of `amdhsa.kernels`."""
    is_listing: bool = False
    needs_expansion: bool = False
    needs_preprocessor: bool = False
    has_symbols: bool = False
    """It sets some that its instructions may name."""
    ps_inputs: int | None = None
    entry_points: tuple[tuple[str, str], ...] = ()
    is_from_llc: bool = False
    """It has the labels, symbols or comments that only LLVM's printer writes."""

    @property
    def is_plain(self) -> bool:
        """Each line means what it says."""
        return not (self.needs_expansion or self.needs_preprocessor)


class Surroundings(NamedTuple):
    file: AsmFile
    scanner: ScannerState = ScannerState()
    """At the function's first line."""
    is_declared: bool = False
    is_called: bool | None = None
    """Whether it is no kernel or shader, where llc's comment below it says."""
    labels_elsewhere: frozenset[str] = frozenset()
    """Those that it branches to."""
    descriptor: Values | None = None
    """A kernel's `.amdhsa_` values."""
    kernel_code: Values | None = None
    """Or those of its `.amd_kernel_code_t`."""
    config: tuple[tuple[int, int], ...] = ()
    """The hardware registers that `.AMDGPU.config` sets for it."""
    notes: tuple[tuple[str, int], ...] = ()
    """The figures in llc's comments below it."""
    resources: Values = ()
    """The symbols in which llc counts what it and its callees use, such as `num_vgpr`."""


def counts_resources(symbol: str) -> bool:
    """llc sets ten of these for each function, and no instruction names one."""
    return bool(_RESOURCE.search(symbol))


class Survey:
    """One pass over a file. Its methods take a scanner that has followed it to the end."""

    def __init__(self, lines: Sequence[str], code: Sequence[str], is_listing: bool) -> None:
        self._lines, self._code, self._is_listing = lines, code, is_listing
        self.statements = statements = list(statements_in(code))
        self.outline = read_outline(statements)
        settings = (e.directive for e in statements if e.text.startswith((".set", ".equ")) or "=" in e.text)
        names = (each[1].partition(",")[0].strip() for each in settings if each and each[0] in SETS)
        self.symbols = {each for each in names if not counts_resources(each)}
        self.symbols -= {name for fields in self.outline.kernel_codes.values() for name in fields}
        self._labels = {label.name: each.line for each in statements for label in each.labels}
        self._branches = [(each.line, to) for each in statements if (to := branch_destination(each.text))]

    def file(self, scanner: Scanner) -> AsmFile:
        outline = self.outline
        narrow = {scanner.value_of(each.get("wavefront_size32", "")) for each in outline.descriptors.values()}
        return AsmFile(
            outline.cpu,
            outline.features,
            outline.system,
            32 if narrow == {1} else 64 if narrow == {0} else None,
            next((text for _, text in kernel_lists(self._lines)), ""),
            self._is_listing,
            (outline.needs_expansion or any(_WORDS.fullmatch(to) for _, to in self._branches))
            and not self._is_listing,
            bool(_PREPROCESSOR.search("\n".join(self._code))),
            bool(self.symbols),
            pal_ps_inputs(self._lines),
            pal_entry_points(self._lines),
            any(
                _PRINTED.match(line)
                for line in self._lines
                if "bb" in line or "BB" in line or ".num_" in line
            ),
        )

    def states_at(self, sections: Sequence[range]) -> Iterator[ScannerState]:
        """At the top of each, with the symbols that it names."""
        scanner, done = Scanner(), 0
        for lines in sections:
            if not (self.symbols or self.outline.needs_expansion):
                yield ScannerState()
                continue
            while done < len(self.statements) and self.statements[done].line < lines.start:
                scanner.follow(self.statements[done])
                done += 1
            named = re.findall(NAME, "\n".join(self._code[lines.start : lines.stop]))
            yield scanner.state(self.symbols.intersection(named))

    def around(self, name: str, own: range, below: range, file: AsmFile, scanner: Scanner) -> Surroundings:
        """`below` reaches on to the next function."""

        def values(written: Mapping[str, str] | None) -> Values | None:
            return None if written is None else tuple((k, scanner.value_of(v)) for k, v in written.items())

        def resource(key: str) -> int | None:
            found = (scanner.value_of(f"{prefix}{name}.{key}") for prefix in ("", ".L"))
            return next((each for each in found if each is not None), None)

        first, stop = (bisect_left(self._branches, (line, "")) for line in (own.start, own.stop))
        labels = (to for _, to in self._branches[first:stop] if self._labels.get(to, own.start) not in own)
        words = [scanner.value_of(text) or 0 for text in self.outline.configs.get(name, ())]
        comments = [line for line in self._lines[below.start : below.stop] if line[:2] == "; "]
        return Surroundings(
            file,
            is_called=next((_IS_CALLED[line] for line in comments if line in _IS_CALLED), None),
            is_declared=name in self.outline.function_names,
            labels_elsewhere=frozenset(labels),
            descriptor=values(self.outline.descriptors.get(name)),
            kernel_code=values(self.outline.kernel_codes.get(name)),
            config=tuple(zip(words[::2], words[1::2], strict=False)),
            notes=tuple((found[1], int(found[2])) for line in comments if (found := _NOTE.match(line))),
            resources=tuple((key, resource(key)) for key in _RESOURCES),
        )
