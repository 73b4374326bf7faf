"""What a file is compiled as: one configuration for each distinct RUN line."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from amdgpu_ls.isa.processors import processor
from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.model.allowed_flags import is_allowed
from amdgpu_ls.model.invocation import Flag, Invocation, invocations
from amdgpu_ls.model.run_names import RunName, unknown_names
from amdgpu_ls.model.stage import Stage, stage_after, stage_before
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.shell_words import Command

_TARGET_FLAGS = ("mtriple", "march", "mcpu", "mattr")
_ARCH_OF_MARCH = {"x86-64": "x86_64", "x86": "i386"}
_WAVE_SIZE = re.compile(r"[-+]?wavefrontsize(32|64)")
_OF_CODE_OBJECT = re.compile(r"\+wavefrontsize(32|64)|[-+](xnack|sramecc)")
_FIRST_PASS = re.compile(r"(?:[\w-]+\(|require<[^<>]*>,)*+([\w-]*)")
_MOST_TRAITS = 3


@dataclass(frozen=True)
class Overrides:
    """The user's options, which win over all that a file says."""

    mcpu: str | None = None
    mattr: str | None = None
    stage: Stage | None = None
    workgroup_size: tuple[int, ...] = ()
    dynamic_lds: int | None = None
    """These two give only what a file does not say."""
    compares_values: bool = True
    """False where `wrong-value` would not be shown, so that the audit spares the time."""


@dataclass(frozen=True)
class Configuration:
    target: Target
    """For a function with no attributes of its own: see `target_for`."""
    stage: Stage | None = None
    """Of the input, where the RUN line or the user declares it."""
    runs_single_passes: bool = False
    """Or it only assembles. Such a test is no whole program."""
    expects_failure: bool = False
    tool: str = ""
    """`llc`; `mc`; `opt` for any tool that reads IR and does not compile it; empty with no RUN line."""
    flags: tuple[str, ...] = ()
    """The allowed flags but for the target's, each as one word."""
    label: str = ""
    triple: str = ""
    """As LLVM 22 spells it. Empty when unknown."""
    preprocessed: bool = False
    """The RUN line edits the file first, with `sed` or `split-file`, so LLVM never reads it as it stands."""
    refused_flags: tuple[str, ...] = ()
    """The names of the RUN line's flags that are kept from LLVM."""
    unknown_names: tuple[RunName, ...] = ()
    """The RUN line's processors, features and passes that are in no table."""
    has_newer_triple: bool = False
    """It was written as `amdgpu…`, so the file is for an LLVM after 22."""
    overrides: Overrides = Overrides()
    llvm_version: int = TABLES_VERSION
    """Of the chosen LLVM, which code is taken to be for unless it shows otherwise."""

    @property
    def declares_stage(self) -> bool:
        """An llc that is told neither where to start nor what to run has all its passes still to come."""
        chooses = any(flag.startswith(("-start-", "-run-pass=", "-passes=")) for flag in self.flags)
        return self.stage is not None or (self.tool == "llc" and not chooses)


def configurations(
    script: Script, triple: str, overrides: Overrides, own: tuple[str, str] = ("", "")
) -> tuple[Configuration, ...]:
    """`triple` is the file's own, and `own` the processor and features that all its functions name."""
    return _configurations(
        tuple(run.commands for run in script.runs), script.expected_to_fail, triple, overrides, own
    )


def for_function(configuration: Configuration, attributes: Mapping[str, str]) -> Configuration:
    """llc takes the processor that it names in the assembly from `-mcpu` alone, so that must be given."""
    target, own = configuration.target, target_for(configuration, attributes)
    if target.cpu or not own.processor:
        return configuration
    return replace(
        configuration,
        target=make_target(own.arch, own.cpu, target.mattr),
        triple=configuration.triple or own.arch,
        label=" ".join([own.processor.name, *configuration.label.split()[1:]]),
    )


def preferred(configurations: Iterable[Configuration]) -> Configuration:
    """The one with the newest amdgcn processor. Among equals, the first that is meant to compile."""
    return max(configurations, key=lambda c: (c.target.newness, not c.expects_failure, c.tool == "llc"))


def target_for(configuration: Configuration, attributes: Mapping[str, str]) -> Target:
    """As in llc, a function's own processor beats `-mcpu`, while `-mattr` is added to its own features."""
    target, own_cpu = configuration.target, attributes.get("target-cpu")
    own_features = attributes.get("target-features", "")
    if not own_cpu and not own_features:
        return target
    cpu = configuration.overrides.mcpu or own_cpu or target.cpu
    features = _joined(without_overruled(own_features, configuration.overrides), target.mattr)
    return make_target(target.arch or _arch_of(cpu), cpu, features)


@lru_cache(maxsize=256)
def _configurations(
    runs: tuple[tuple[Command, ...], ...],
    expected_to_fail: bool,
    triple: str,
    overrides: Overrides,
    own: tuple[str, str],
) -> tuple[Configuration, ...]:
    found = [invocation for commands in runs for invocation in invocations(commands)]
    # A bare `sed %s > %t` tells something only if no tool is seen to read the file.
    found = [invocation for invocation in found if invocation.tool] or found or [Invocation("")]
    found = [each if each.values("mcpu") else _on_own_target(each, *own) for each in found]
    distinct = dict.fromkeys(_configuration(each, expected_to_fail, triple, overrides) for each in found)
    return _labelled(list(distinct))


def _on_own_target(run: Invocation, cpu: str, features: str) -> Invocation:
    """Of the features, only those that set the whole code object apart from the processor's usual one."""
    if not processor(cpu):
        return run
    usual = f"+wavefrontsize{make_target('amdgcn', cpu).wave_size}"
    kept = [each for each in features.split(",") if _OF_CODE_OBJECT.fullmatch(each) and each != usual]
    return run._replace(flags=(Flag("mcpu", cpu), *(Flag("mattr", each) for each in kept), *run.flags))


def _configuration(
    run: Invocation, expected_to_fail: bool, file_triple: str, overrides: Overrides
) -> Configuration:
    file_triple = file_triple if is_allowed("mtriple", file_triple) else ""
    arch, dash, system = (run.last("mtriple") or file_triple).partition("-")
    if march := run.last("march"):
        arch = _ARCH_OF_MARCH.get(march, march)
    cpu = overrides.mcpu or run.last("mcpu") or None
    features = _joined(without_overruled(",".join(run.allowed("mattr")), overrides), overrides.mattr or "")
    target = make_target(arch or _arch_of(cpu), cpu, features)
    others = [flag for flag in run.flags if flag.name not in _TARGET_FLAGS]
    passes = run.values("run-pass") + run.values("passes")
    return Configuration(
        target,
        stage=overrides.stage or _declared_stage(run),
        runs_single_passes=run.tool == "mc" or any(names != "none" for names in passes),
        expects_failure=run.expects_failure or expected_to_fail,
        tool=run.tool,
        flags=tuple(str(flag) for flag in others if is_allowed(*flag)),
        triple=target.arch + dash + system if target.arch else "",
        preprocessed=run.preprocessed,
        refused_flags=tuple(flag.name for flag in run.flags if not is_allowed(*flag)),
        unknown_names=tuple(unknown_names(run)),
        has_newer_triple=arch.startswith("amdgpu"),
        overrides=overrides,
    )


def _declared_stage(run: Invocation) -> Stage | None:
    if run.tool != "llc":
        return None
    if after := run.last("start-after"):
        return stage_after(after)
    if before := run.last("start-before"):
        return stage_before(before)
    first = _FIRST_PASS.match(",".join(run.values("run-pass") + run.values("passes")))
    return stage_before(first[1]) if first else None


def _arch_of(cpu: str | None) -> str:
    return "amdgcn" if cpu and cpu.startswith("gfx") and processor(cpu) else ""


def _joined(*features: str) -> str:
    return ",".join(filter(None, features))


def without_overruled(features: str, overrides: Overrides) -> str:
    """A file's features, without a wave size that the user's options rule out. LLVM would turn on both."""
    chip = processor(overrides.mcpu) if overrides.mcpu else None
    if not _WAVE_SIZE.search(overrides.mattr or "") and not (chip and chip.generation < 10):
        return features
    return _joined(*(feature for feature in features.split(",") if not _WAVE_SIZE.fullmatch(feature)))


def _labelled(found: list[Configuration]) -> tuple[Configuration, ...]:
    """Name each by its processor, wave size and selector, and then by what sets it apart from namesakes."""
    namesakes: dict[str, list[Configuration]] = {}
    for configuration in found:
        namesakes.setdefault(_name(configuration), []).append(configuration)
    labels: dict[Configuration, str] = {}
    for name, group in namesakes.items():
        shared = set.intersection(*(set(_traits(member)) for member in group))
        seen: Counter[str] = Counter()
        for member in group:
            label = " ".join(
                [name, *[trait for trait in _traits(member) if trait not in shared][:_MOST_TRAITS]]
            )
            seen[label] += 1
            labels[member] = label if seen[label] == 1 else f"{label} #{seen[label]}"
    return tuple(replace(configuration, label=labels[configuration]) for configuration in found)


def _name(configuration: Configuration) -> str:
    target = configuration.target
    words = [target.cpu or target.arch or "default"]
    if target.wave_size and _WAVE_SIZE.search(target.mattr):
        words.append(f"wave{target.wave_size}")
    if any(re.fullmatch(r"-global-isel(=1|=true)?", flag) for flag in configuration.flags):
        words.append("global-isel")
    return " ".join(words)


def _traits(configuration: Configuration) -> list[str]:
    return [
        *(
            feature
            for feature in configuration.target.mattr.split(",")
            if feature and not _WAVE_SIZE.match(feature)
        ),
        *(part for part in configuration.triple.split("-")[2:3] if part not in ("", "unknown")),
        *(["opt"] if configuration.tool == "opt" else []),
        *(flag[1:] for flag in configuration.flags if not re.match(r"-verify-|-global-isel(=|$)", flag)),
    ]
