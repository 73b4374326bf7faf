"""A function as the file has it, and as a compile has left it, ready to be run."""

from dataclasses import replace

from amdgpu_ls.audit.llc_invocation import LAST_PASS
from amdgpu_ls.audit.states import Compilation, Input
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.configuration import target_for
from amdgpu_ls.model.context import AnyContext, FunctionText, context_of
from amdgpu_ls.model.module import Module
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.program import Image, Program
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.syntax.source import Source

_PRIVATE_PREFIX = ".L"


def sides_of(source: Input, compilation: Compilation | None = None) -> Sides | None:
    """With another compilation of it, if one is given. None if its output lacks the function."""
    output = _output(compilation or source.compilation)
    after = output.program(source.name) or output.program(_PRIVATE_PREFIX + source.name)
    return Sides(_as_written(source), after) if after else None


@analysis
def _as_written(source: Input) -> Program:
    return Program(source.context, _input(source.compilation))


@analysis
def _input(compilation: Compilation) -> Image:
    excerpt = compilation.excerpt

    def find(name: str) -> AnyContext | None:
        if name not in excerpt.snapshot.functions:
            return None
        section = excerpt.snapshot.functions[name][-1].section
        if name not in excerpt.functions:
            raise UnsupportedError(f"it calls `@{name}`, which does not compile")
        return context_of(FunctionText.of(section), compilation.configuration, compilation.source_module)

    return Image(find, compilation.source_module)


@analysis
def _output(compilation: Compilation) -> Image:
    recipe, configuration = compilation.recipe, compilation.configuration
    text, language = compilation.output, Language.MIR if recipe.prints_mir else Language.ASM
    # Assembly lacks the implicit operands by which MIR says what its results are.
    if language is Language.ASM and compilation.excerpt.language is Language.MIR:
        outcome = recipe.without_verifier().stopping(f"-stop-after={LAST_PASS}").run(compilation.excerpt)
        text, language = (outcome.stdout, Language.MIR) if outcome.ok else (text, language)
    sections = Source(text, language).sections
    stage = recipe.last_stage or configuration.stage
    configuration = replace(configuration, stage=None if stage is Stage.IR else stage)
    module = Module(sections)

    def read(section: Section) -> AnyContext:
        """Assembly does not say what features a function has of its own."""
        attributes = (
            compilation.source_module.function_attributes(section.name) if language is Language.ASM else {}
        )
        own = replace(configuration, target=target_for(configuration, attributes))
        return context_of(FunctionText.of(section)._replace(printed_by=recipe.llvm.major), own, module)

    return Image.read_by(read, sections, module)
