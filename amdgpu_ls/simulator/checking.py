"""Runs the checks in `checks/`, and makes diagnostics of what they find and of why they stop.

NumPy is imported only once there is something to run.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from importlib import import_module

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, FunctionText, context_of
from amdgpu_ls.model.module import Module
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Severity
from amdgpu_ls.rules.merging import merge
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.rules.rule import ByRunning, all_rules, codes_by_running
from amdgpu_ls.rules.runner import check_function, diagnostic_in, internal_error
from amdgpu_ls.simulator.availability import NO_NUMPY, has_numpy
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.syntax.section import Section

_Find = Callable[[str], AnyContext | None]


def check_by_running(
    functions: Mapping[str, Section],
    module: Module,
    configurations: Sequence[Configuration],
    work: Mapping[str, Sequence[str]],
) -> dict[str, list[Diagnostic]]:
    """`work` has the checks for each function's name. Spans are in the code lines of its section."""

    def find(configuration: Configuration, name: str) -> AnyContext | None:
        section = functions.get(name)
        return context_of(FunctionText.of(section), configuration, module) if section else None

    found = {}
    for name, wanted in work.items():
        known: dict[object, list[Diagnostic]] = {}
        results = []
        for configuration in configurations:
            finder = cache(partial(find, configuration))
            if (context := finder(name)) and context.target.is_amdgcn and context.function.blocks:
                if (key := (context.target, context.stage)) not in known:
                    checks = [each for each in codes_by_running() if each.check in wanted]
                    known[key] = [each for how in checks for each in _checked(context, how, finder, module)]
                results.append((configuration, known[key]))
        found[name] = merge(results)
    return found


def _checked(context: AnyContext, how: ByRunning, find: _Find, module: Module) -> Iterator[Diagnostic]:
    if context.calling_convention not in how.conventions and not how.may_qualify(context):
        return
    function, codes = context.function, codes_by_running()[how]
    if reason := how.obstacle(context) or ("" if has_numpy() else NO_NUMPY):
        yield not_checked(function, f"{how.subject} are not checked: {reason}", codes)
        return
    try:
        yield from _run(context, how, find, module)
    except UnsupportedError as error:
        if not _is_malformed(context):
            at = error.at if error.at and error.at.block in function.blocks else function
            yield not_checked(at, f"{how.subject} are not checked: {error.reason}", codes)
    except Exception as error:
        if not _is_malformed(context):
            yield internal_error(f"{how.subject} were not checked", error, function.span)


def _run(context: AnyContext, how: ByRunning, find: _Find, module: Module) -> Iterator[Diagnostic]:
    import numpy as np

    from amdgpu_ls.simulator.program import Image

    program = Image(find, module).program(context.function.name)
    with np.errstate(all="ignore"):
        for code, finding in import_module(f"amdgpu_ls.simulator.checks.{how.check}").check(program):
            yield diagnostic_in(context, all_rules()[code], finding)


def _is_malformed(context: AnyContext) -> bool:
    """The user is told of that already, and half-typed code is expected to stop a run."""
    return any(
        each.severity is Severity.ERROR and each.basis not in (Basis.BEHAVIOUR, Basis.INTENT)
        for each in check_function(context)
    )
