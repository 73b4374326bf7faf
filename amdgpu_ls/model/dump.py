"""What the rest of a dump says about each function in it: its pass, its stage and its module."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.module import Declaration, Module
from amdgpu_ls.model.stage import Stage, pipeline_passes
from amdgpu_ls.syntax.dump.banners import Banner
from amdgpu_ls.syntax.dump.commands import command_in
from amdgpu_ls.syntax.dump.sections import DumpSection
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Kind, Section

# The new pass manager prints class names. Most are a pass's name without its dashes; these are the others
# at which a stage begins or ends.
_CLASSES = {
    "SelectionDAGISelPass": "amdgpu-isel",
    "AMDGPUISelDAGToDAGPass": "amdgpu-isel",
    "PHIEliminationPass": "phi-node-elimination",
    "GCNPreRAOptimizationsPass": "amdgpu-pre-ra-optimizations",
    "SIWholeQuadModePass": "si-wqm",
    "RAGreedyPass": "greedy",
    "PrologEpilogInserterPass": "prologepilog",
    "MachineCopyPropagationPass": "machine-cp",
    "ExpandPostRAPseudosPass": "postrapseudos",
    "PostMachineSchedulerPass": "postmisched",
    "PostRAHazardRecognizerPass": "post-RA-hazard-rec",
}
# Any run of these may be the last. The function's virtual registers show if it was not.
_REWRITERS = ("virtregrewriter", "regallocfast")
_WAVE_EVIDENCE = {
    64: re.compile(r"SAVEEXEC_B64|\$exec = S_(?!MOV)|:sreg_64\w* = (?:\w+ )*(?:V_CMP|SI_IF)"),
    32: re.compile(r"SAVEEXEC_B32|\$exec_lo = S_(?!MOV)|:sreg_32\w* = (?:\w+ )*(?:V_CMP|SI_IF)"),
}


@dataclass(eq=False)
class Dump:
    """What is printed under one banner."""

    banner: Banner | None
    first: DumpSection
    """The section with the banner."""
    sections: list[DumpSection] = field(default_factory=list)
    """Those with code."""

    @cached_property
    def is_whole_module(self) -> bool:
        between = (section for section in self.sections if section.kind is Kind.IR_GLOBALS)
        return any(not line.lstrip().startswith("declare") for each in between for line in each.code.lines)

    @cached_property
    def module(self) -> Module:
        return Module(self.sections)


@dataclass(eq=False)
class Printing:
    """One function in one dump."""

    section: DumpSection
    dump: Dump
    previous: "Printing | None"
    """The function's last whole printing before this one."""
    ir: DumpSection | None
    """Its last whole IR, which may be this one."""
    whole: Dump | None
    """The last dump of the whole module."""
    target: Script
    """The target's flags on the last command line above it."""
    stage: Stage | None = None
    wave_size: int | None = None
    """As its machine code shows it, where no dump of the module says."""

    @property
    def label(self) -> str:
        return self.dump.banner.label if self.dump.banner else f"on line {self.section.start + 1}"

    @property
    def is_unchanged(self) -> bool:
        return self.previous is not None and _fingerprint(self.previous.section) == _fingerprint(self.section)

    @property
    def is_repeat(self) -> bool:
        """Checking it would find what was found in the printing before it."""
        before = self.previous
        return bool(
            before and (before.setting, before.whole) == (self.setting, self.whole) and self.is_unchanged
        )

    @property
    def setting(self) -> object:
        """What the lines around it say of how it was compiled."""
        return self.stage, self.target

    @cached_property
    def visible(self) -> Sequence[Section]:
        """The sections in which its names are defined and used, in the order of the file."""
        if self.whole is self.dump:
            return self.dump.sections
        own = [self.section] if self.section.is_ir or not self.ir else [self.ir, self.section]
        inherited = self.whole.sections if self.whole else []
        return [*(s for s in inherited if not s.is_numbered and s.name != self.section.name), *own]

    @cached_property
    def module(self) -> Module:
        return self.dump.module if self.whole is self.dump else _PiecedModule(self)


class _PiecedModule(Module):
    """A function that is printed alone has its declarations and attributes in an earlier dump."""

    def __init__(self, printing: Printing) -> None:
        super().__init__(printing.visible)
        self._whole = printing.whole.module if printing.whole else Module([])
        self._printing = printing

    def declaration(self, symbol: str) -> Declaration | None:
        """Where no dump has a machine function's features, its lane masks show the wave size."""
        if declared := self._whole.declaration(symbol):
            return declared
        declared, size = super().declaration(symbol), self._printing.wave_size
        if not size or symbol != "@" + self._printing.section.name:
            return declared
        declared = declared or Declaration(symbol)
        return replace(
            declared, attributes={**declared.attributes, "target-features": f"+wavefrontsize{size}"}
        )


class Dumps:
    """Built again after each edit, from what the sections remember."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self.all = list(dumps_in(sections))
        self.printings: dict[Section, Printing] = {}
        self._dump_of = {section: dump for dump in self.all for section in dump.sections}
        self.latest: dict[str, Printing] = {}
        """The last whole printing of each function."""
        self._targets = dict(_targets(sections))
        whole = None
        for dump in self.all:
            whole = dump if dump.is_whole_module else whole
            if dump.banner and dump.banner.is_unchanged:
                self._advance(dump.banner)
            banner = dump.banner
            for section in dump.sections:
                if section.is_function:
                    self._add(section, dump, whole, banner)
                    banner = banner if section.is_ir else None
        self._settle_wave_sizes()

    def visible_from(self, section: Section) -> Sequence[Section]:
        if printing := self.printings.get(section):
            return printing.visible
        return self._dump_of[section].sections if section in self._dump_of else [section]

    def _add(self, section: DumpSection, dump: Dump, whole: Dump | None, banner: Banner | None) -> None:
        previous = None if section.is_fragment else self.latest.get(section.name)
        ir = section if section.is_ir else previous.ir if previous else None
        printing = self.printings[section] = Printing(
            section, dump, previous, ir, whole, self._targets[section]
        )
        if not section.is_ir:
            reached = previous.stage if previous else None
            printing.stage = _stage_at(banner, reached) if banner else reached
        if not section.is_fragment:
            self.latest[section.name] = printing

    def _settle_wave_sizes(self) -> None:
        """A function that shows none is like the others, if those agree."""
        unknown = [each for each in self.printings.values() if not each.whole and not each.section.is_ir]
        sizes: dict[str, int] = {}
        for section in (printing.section for printing in unknown):
            if section.name not in sizes and (size := _wave_size(section)):
                sizes[section.name] = size
        usual = set(sizes.values())
        for printing in unknown:
            printing.wave_size = sizes.get(printing.section.name, min(usual) if len(usual) == 1 else None)

    def _advance(self, banner: Banner) -> None:
        """`-print-changed` lets one printing stand for the passes after it that change nothing."""
        printing = self.latest.get(banner.function)
        if printing and not printing.section.is_ir:
            printing.stage = _stage_at(banner, printing.stage)


def _targets(sections: Iterable[Section]) -> Iterator[tuple[Section, Script]]:
    script = Script()
    for section in sections:
        script = (section.kind is Kind.FRAME and command_in(section)) or script
        yield section, script


def dumps_in(sections: Iterable[Section]) -> Iterator[Dump]:
    dump = None
    for section in sections:
        assert isinstance(section, DumpSection)
        if dump is None or section.banner:
            if dump:
                yield dump
            dump = Dump(section.banner, section)
        if section.kind is not Kind.FRAME:
            dump.sections.append(section)
    if dump:
        yield dump


@cache
def _stage_at(banner: Banner, reached: Stage | None) -> Stage | None:
    """Banners do not say which run of a pass they follow, so it is the first that is not yet behind."""
    runs = _runs_by_name().get(_folded(_CLASSES.get(banner.name, banner.name)))
    if not runs:
        return reached
    if banner.is_after and _folded(banner.name) in _REWRITERS:
        return runs[-1][1]
    stages = [run[banner.is_after] for run in runs]
    return next((stage for stage in stages if stage >= (reached or Stage.IR)), stages[-1])


@cache
def _runs_by_name() -> dict[str, list[tuple[Stage, Stage]]]:
    return {_folded(name): runs for name, runs in pipeline_passes().items()}


def _folded(name: str) -> str:
    return name.removesuffix("Pass").replace("-", "").lower()


@analysis
def _fingerprint(section: DumpSection) -> int:
    return hash(section.plain_text)


@analysis
def _wave_size(section: DumpSection) -> int | None:
    return next(
        (size for size, pattern in _WAVE_EVIDENCE.items() if pattern.search(section.plain_text)), None
    )
