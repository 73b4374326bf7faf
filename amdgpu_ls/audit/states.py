"""A function as it stands at one point of a compile."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from amdgpu_ls.analysis.changes.matching import Names
from amdgpu_ls.audit.listing import Listing, listing_of, without_debug_info
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.locations import LocationTable
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Part
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, FunctionText, MirContext, context_of, is_mir
from amdgpu_ls.model.module import Module
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.readers.mir.numbering import names_in_llc
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source

_ENTRY_CONVENTION = re.compile(r"amdgpu_(?:kernel|[vlhegpc]s)|spir_kernel")
_HAS_RELEASE = re.compile(r" (?:release|acq_rel|seq_cst|acquire)\b")
_READ_BY_RULES = re.compile(r"^(?:registers|body):.*\n(?: .*\n)*", re.MULTILINE)
_LAST_IR_PASS = "stack-protector"


@dataclass(eq=False)
class State:
    point: str
    """The pass that it has just left, or some other name for the point."""
    stage: Stage
    text: str
    read: Callable[[], Listing]
    source: "Input"

    @property
    def compilation(self) -> "Compilation":
        return self.source.compilation

    @cached_property
    def listing(self) -> Listing:
        return self.read()

    @cached_property
    def context(self) -> MirContext:
        configuration = replace(self.compilation.configuration, stage=self.stage)
        written = self.source.machine_code  # passes do not make up for what its author left out
        is_from_llc = not written or written.function.is_from_llc
        text = FunctionText(self.source.name, self.listing.lines, False, self.listing.is_dump, is_from_llc)
        text = text._replace(printed_by=self.compilation.recipe.llvm.major)
        context = context_of(text, configuration, self.compilation.module)
        assert is_mir(context)
        return context


class Input:
    """A function as the file has it."""

    def __init__(self, name: str, compilation: "Compilation") -> None:
        self.name = name
        self.compilation = compilation
        self.part: Part = compilation.excerpt.snapshot.functions[name][-1]
        self.memo: dict[object, Any] = {}

    @cached_property
    def context(self) -> AnyContext:
        return context_of(
            FunctionText.of(self.part.section), self.compilation.configuration, self.compilation.source_module
        )

    @cached_property
    def machine_code(self) -> MirContext | None:
        context = None if self.part.section.is_ir else self.context
        return context if context and is_mir(context) else None

    @cached_property
    def alone(self) -> Excerpt:
        """With only the functions that shape its code, and that LLVM can compile."""
        excerpt = self.compilation.excerpt
        left_out = excerpt.snapshot.functions.keys() - excerpt.functions
        return cut_to_compile(excerpt.snapshot, [self.name], left_out)

    @cached_property
    def names(self) -> Names:
        return names_in_llc(self.machine_code.function) if self.machine_code else {}

    @property
    def stage(self) -> Stage:
        return self.machine_code.stage if self.machine_code else Stage.IR

    @cached_property
    def fields(self) -> list[str]:
        """The YAML that rules read. llc fills in what MIR leaves out, but its defaults are no evidence."""
        is_entry = _ENTRY_CONVENTION.fullmatch(self.compilation.source_module.calling_convention(self.name))
        entry, tracks_liveness = json.dumps(bool(is_entry)), True
        if written := self.machine_code and self.machine_code.function:
            entry = written.setting("machineFunctionInfo", "isEntryFunction")
            tracks_liveness = written.tracks_liveness
        return [
            f"name: {json.dumps(self.name, ensure_ascii=False)}",
            f"tracksRegLiveness: {json.dumps(tracks_liveness)}",
            *["machineFunctionInfo:", f"  isEntryFunction: {entry}"] * bool(entry),
        ]

    def state_in_dump(self, point: str, stage: Stage, dump: str) -> State:
        return State(point, stage, dump, lambda: listing_of(dump, self.fields), self)

    def state_in_mir(self, point: str, stage: Stage, document: Sequence[str], table: LocationTable) -> State:
        text = "\n".join(document)

        def read() -> Listing:
            lines = "".join(_READ_BY_RULES.findall(text + "\n")).split("\n")[:-1]
            return without_debug_info(self.fields, ((line, table.comment_for(line)) for line in lines))

        return State(point, stage, text, read, self)


class Compilation:
    """What the functions of one compile share."""

    def __init__(self, recipe: Recipe, excerpt: Excerpt) -> None:
        self.recipe = recipe
        self.excerpt = excerpt
        self.output = ""
        """What LLVM printed, if it finished."""
        self.memo: dict[object, Any] = {}
        self.missing_flags = recipe.missing_flags(())
        # Whether absent waits are a fault is decided by the passes that ran, and not by the rules.
        self.configuration: Configuration = replace(recipe.configuration, runs_single_passes=False)
        self.source_module = excerpt.snapshot.module

    @cached_property
    def module(self) -> Module:
        """Rules look for fences in the IR that was selected, whose blocks are not those of the file."""
        if self.excerpt.language is Language.IR and _HAS_RELEASE.search(self.excerpt.text):
            outcome = self.recipe.stopping(f"-stop-after={_LAST_IR_PASS}").run(self.excerpt)
            if outcome.ok:
                return Module(Source(outcome.stdout, Language.MIR).sections)
        return self.source_module
