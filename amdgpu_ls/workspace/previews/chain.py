"""Runs a list of passes, in which built-in ones and LLVM's may be mixed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from amdgpu_ls.llvm.codegen.pass_names import known_passes, refusal, suggestion
from amdgpu_ls.llvm.codegen.transforms import Output, Transformer, UnknownPassError, for_codegen, resume_flags
from amdgpu_ls.llvm.inputs.excerpt import cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.invoke import tuning_flags
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.model.allowed_flags import is_allowed
from amdgpu_ls.model.stage import Stage, pipeline_passes, stage_after
from amdgpu_ls.passes.registry import NotApplicable, built_in_passes
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.buffer import edited
from amdgpu_ls.text.span import Edit
from amdgpu_ls.workspace.background.with_llvm import required_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import earliest_stage, functions_of
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.settings import Settings

_LOWER_LANE_MODES = ("whole-quad-mode", "si-wqm")


class Reason(NamedTuple):
    pass_name: str
    line: int
    """In the text that the pass was given."""
    text: str


class Chain:
    """It works on a copy of the text, so any thread may run it."""

    def __init__(self, start: Compilation, text: str) -> None:
        self.output = Output(text, start.snapshot.language)
        self.notes: list[str] = []
        """On passes that did not apply, or not as they were asked to."""
        self.left_undone: list[str] = []
        """The same, only for functions in which a built-in pass had work."""
        self.caveats: dict[str, None] = {}
        """Why the text must not replace the file."""
        self.reasons: list[Reason] = []
        self.used_llvm = False
        self._start = start
        self._configuration = start.configuration
        self._input = text
        self._names: list[str] = []

    def run(self, names: Sequence[str]) -> "Chain":
        """Raises `TransformError` and `Cancelled`."""
        if refused := next(filter(None, map(refusal, names)), ""):
            raise WrongUseError(refused)
        self._names += names
        for is_built_in, group in groupby(names, built_in_passes().__contains__):
            if is_built_in:
                for name in group:
                    self._run_built_in(name)
            else:
                self._run_llvm(list(group))
        return self

    def assembly(self) -> Output:
        """Of what the passes have left."""
        place = next((at for at, name in enumerate(self._names) if name in _LOWER_LANE_MODES), None)
        if place is not None:
            before = Chain(self._start, self._input).run(self._names[:place])._rest()
            if Stage.SELECTED <= before.stage < Stage.LANE_MODES_LOWERED:
                return _compiled_around_wqm(before, self._names[place:])
        return self._rest().assembly()

    def _rest(self) -> Compilation:
        start, document = self._start, self._document()
        stage = earliest_stage(document, functions_of(document, start.function), self._configuration)
        return replace(
            start, snapshot=Snapshot(document.source), configuration=self._configuration, stage=stage
        )

    def _document(self) -> Document:
        assert self.output.language
        return Document("", self.output.text, self.output.language, Settings())

    def _run_built_in(self, name: str) -> None:
        document, built_in = self._document(), built_in_passes()[name]
        sections = functions_of(document, self._start.function)
        edits: list[Edit] = []
        declared: set[str] = set()
        passed_over: dict[str, list[str]] = {}
        for section in sections:
            self._start.cancellation.check()
            context = document.context(section, self._configuration)
            try:
                rewrite = built_in.run(context)
            except NotApplicable as reason:
                if built_in.has_work(context):
                    self.left_undone.append(f"{name} does not apply to `{section.name}`: {reason}")
                passed_over.setdefault(str(reason), []).append(section.name)
                continue
            if rewrite and (caveat := built_in.caveat(context)):
                self.caveats[f"{name}: {caveat}"] = None
            edits += rewrite.edits(section, declared)
            self.reasons += [
                Reason(name, section.file_line(at.line), why) for at, why in sorted(rewrite.reasons)
            ]
        for why, (first, *others) in passed_over.items():
            more = f" and {len(others)} more" if others else ""
            self.notes.append(f"{name} does not apply to `{first}`{more}: {why}")
        if not sections:
            self.notes.append(f"{name} does not apply: the file has no function")
        self.output = self.output._replace(text=edited(self.output.text, edits))

    def _run_llvm(self, names: list[str]) -> None:
        document, function = self._document(), self._start.function
        language = document.source.language
        try:
            llvm = required_llvm(self._start.llvm_choice, language)
        except WrongUseError as error:
            if unknown := [name for name in names if not is_allowed("passes", name)]:
                advice = suggestion(unknown[0], [*built_in_passes(), *pipeline_passes()])
                raise WrongUseError(f"`{unknown[0]}` is no built-in pass{advice or f'; {error}'}") from error
            raise WrongUseError(f"`{names[0]}` is one of LLVM's passes; {error}") from error
        chosen = None if function is None else [section.name for section in functions_of(document, function)]
        excerpt = cut_to_compile(Snapshot(document.source), chosen)
        try:
            output = Transformer(llvm, self._configuration, self._start.cancellation).passes(excerpt, names)
        except UnknownPassError as error:
            known = known_passes(llvm, for_codegen(self._configuration), language)
            advice = suggestion(error.name, [*built_in_passes(), *known])
            what = "MIR" if language is Language.MIR else "IR"
            raise WrongUseError(f"{llvm.name} has no pass `{error.name}` for {what}{advice}") from error
        if output.compiled_to:
            self.notes.append(
                f"{output.compiled_to} is part of the code generator, so all passes before it ran too"
            )
        self.output = output._replace(
            compiled_to=self.output.compiled_to or output.compiled_to,
            printed=self.output.printed + output.printed,
        )
        self.used_llvm = True
        self._advance(names, output.compiled_to)

    def _advance(self, names: list[str], compiled_to: str) -> None:
        """What follows needs to know how far the code has come, which the RUN line no longer says."""
        reached = [runs[0][1] for name in names if (runs := pipeline_passes().get(name))]
        stage = max(self._configuration.stage or Stage.IR, stage_after(compiled_to) or Stage.IR, *reached)
        flags = tuple(tuning_flags(self._configuration))
        self._configuration = replace(self._configuration, stage=stage, flags=flags)


def _compiled_around_wqm(before: Compilation, names: Sequence[str]) -> Output:
    """The passes run where llc has `si-wqm`, and the first of them takes its place.

    Run any earlier, llc would lower their result again, and move code across its switches of mode.
    """
    configuration = before.configuration
    text = before.transformer.compiled(
        before.excerpt, [*resume_flags(configuration, before.stage), "-stop-before=si-wqm"]
    )
    tuning = tuple(tuning_flags(configuration))
    there = replace(configuration, stage=Stage.CONTROL_FLOW_LOWERED, flags=tuning)
    # Callees are lowered too, as llc no longer does it.
    chain = Chain(replace(before, function=None, configuration=there), text).run(names[:1])
    if left := chain.left_undone:
        raise TransformError(f"{left[0]}. llc cannot lower that function alone; leave it out with --function")
    after = Chain(replace(before, configuration=there), chain.output.text).run(names[1:])._rest()
    # `si-wqm` is attached to this pass, and skipped with it.
    host = "twoaddressinstruction" if "-O0" in tuning else "machine-scheduler"
    return Output(after.transformer.compiled(after.excerpt, [f"-start-after={host}"]), None)
