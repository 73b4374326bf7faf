"""A function, or a whole file, as it goes to LLVM. Results are kept until what LLVM sees of it changes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, TypeVar

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.llvm.codegen.pipeline import Pipeline, pipeline_of
from amdgpu_ls.llvm.codegen.transforms import Output, Transformer, for_codegen, resume_flags
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration, for_function, without_overruled
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.text.wording import did_you_mean
from amdgpu_ls.workspace.background.with_llvm import required_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import earliest_stage, functions_of
from amdgpu_ls.workspace.settings import Settings, SettingsError

Result = TypeVar("Result")

_MOST_KEPT = 24
_kept: OrderedDict[Hashable, Any] = OrderedDict()
_lock = Lock()


def configuration_named(document: Document, label: str) -> Configuration:
    """Or else the chosen one."""
    return next((each for each in document.configurations if each.label == label), document.configuration)


@dataclass(frozen=True)
class Compilation:
    """Made on the document's thread, and used on any. Its methods raise `TransformError` and `Cancelled`."""

    snapshot: Snapshot
    function: str | None
    configuration: Configuration
    stage: Stage
    llvm_choice: str
    cancellation: Cancellation = field(default_factory=Cancellation)

    @classmethod
    def of(cls, document: Document, function: str | None, label: str = "") -> "Compilation":
        configuration = configuration_named(document, label)
        configuration = for_function(configuration, document.module.function_attributes(function or ""))
        stage = earliest_stage(document, functions_of(document, function), configuration)
        return cls(Snapshot(document.source), function, configuration, stage, document.settings.llvm)

    @property
    def llvm(self) -> Llvm:
        return required_llvm(self.llvm_choice, self.snapshot.language)

    @property
    def excerpt(self) -> Excerpt:
        return cut_to_compile(self.snapshot, None if self.function is None else [self.function])

    @property
    def transformer(self) -> Transformer:
        return Transformer(self.llvm, self.configuration, self.cancellation)

    @property
    def label(self) -> str:
        return f"{self.configuration.label}, {self.llvm.name}"

    def elsewhere(self, mcpu: str = "", llvm: str = "") -> "Compilation":
        """The same for another processor, or under another LLVM."""
        configuration = self.configuration
        if mcpu:
            try:
                Settings(mcpu=mcpu)
            except SettingsError as error:
                raise WrongUseError(str(error)) from error
            overrides = replace(configuration.overrides, mcpu=mcpu)
            features = without_overruled(configuration.target.mattr, replace(overrides, mattr=None))
            target = make_target(configuration.target.arch or "amdgcn", mcpu, features)
            configuration = replace(configuration, target=target, overrides=overrides, label=mcpu)
        return replace(self, configuration=configuration, llvm_choice=llvm or self.llvm_choice)

    def assembly(self) -> Output:
        return self.kept("assembly", lambda: self.transformer.assembly(self.excerpt, self.stage))

    def run_line(self) -> Output:
        return self.kept("run line", lambda: self.transformer.run_line(self.excerpt))

    def unchanged(self, compiled_to: str = "") -> str:
        return self.kept(
            ("input", compiled_to), lambda: self.transformer.unchanged(self.excerpt, compiled_to)
        )

    def pipeline(self) -> Pipeline:
        """Of the passes that a `-run-pass` test names, and otherwise of all that are still to come."""
        function, configuration = self.function, for_codegen(self.configuration)
        assert function is not None
        named = [f for f in configuration.flags if f.startswith("-run-pass=") and f != "-run-pass=none"]
        passes = (
            named if named and not configuration.overrides.stage else resume_flags(configuration, self.stage)
        )
        return self.kept(
            "pipeline",
            lambda: pipeline_of(self.llvm, self.excerpt, function, configuration, passes, self.cancellation),
        )

    def after(self, step: str) -> str:
        """The function after a pass of its pipeline, or its assembly if none is named."""
        if not step:
            return self.assembly().text
        pipeline = self.pipeline()
        if text := pipeline.ran.get(step.removesuffix(",0")):
            return text
        if pipeline.failure:
            raise TransformError(pipeline.failure.message)
        advice = did_you_mean(nearest(step, pipeline.ran))
        raise WrongUseError(f"`{step}` does not run on `{self.function}` with {self.label}{advice}")

    def kept(self, what: Hashable, work: Callable[[], Result]) -> Result:
        if self.function is None:
            return work()
        code = self.snapshot.key(self.function, self.snapshot.compiled_with({self.function}))
        key = what, self.llvm, self.configuration, self.stage, code
        with _lock:
            if key in _kept:
                _kept.move_to_end(key)
                found: Result = _kept[key]
                return found
        result = work()
        with _lock:
            _kept[key] = result
            if len(_kept) > _MOST_KEPT:
                _kept.popitem(last=False)
        return result
