"""Verifies functions with LLVM: every broken one is reported, and clean ones share a single process."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.llvm.inputs.snapshot import Part, Snapshot, mentions
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.llvm.verification.attempt import Attempt, Attempter, UnsuitableError
from amdgpu_ls.llvm.verification.error_locations import code_lines, line_span, owner_of, span_in
from amdgpu_ls.llvm.verification.llvm_errors import NO_REASON, Complaint, Origin, is_about_a_word
from amdgpu_ls.llvm.verification.ruling import Objection, Ruling, Verification
from amdgpu_ls.llvm.verification.second_opinion import with_second_opinion
from amdgpu_ls.llvm.verification.version_skew import Skew
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Kind, Language

_READER_FLAGS = ("-allow-incomplete-ir", "-data-layout=", "-disable-gisel-legality-check")
# Between them they have both wave sizes, and nearly every opcode and register class.
_SAMPLE_PROCESSORS = ("gfx900", "gfx1030", "gfx950", "gfx1200")
_SMALL_BATCH = 32


def for_verifying(configuration: Configuration, language: Language) -> Configuration:
    """Only what LLVM's readers depend on, so that RUN lines which differ in anything else share a run."""
    target = configuration.target
    if language is Language.IR:
        target = make_target(target.arch, None)
    is_llc_test = configuration.tool == "llc" and not (language is Language.IR and target.is_amdgcn)
    return Configuration(
        target,
        tool="llc" if is_llc_test else "",
        flags=tuple(flag for flag in configuration.flags if flag.startswith(_READER_FLAGS)),
        triple=configuration.triple,
        has_newer_triple=configuration.has_newer_triple,
        overrides=configuration.overrides,
    )


def verify(
    llvm: Llvm,
    snapshot: Snapshot,
    configuration: Configuration,
    names: Collection[str],
    cancellation: Cancellation,
) -> Verification:
    """A ruling on each named function and on the module. Raises `TroubleError` and `Cancelled`."""
    configuration = for_verifying(configuration, snapshot.language)

    def ask(witness: Llvm, doubted: list[str]) -> Verification:
        return _verify(Attempter(witness, snapshot, configuration, cancellation), doubted)

    return with_second_opinion(ask(llvm, list(names)), Skew(llvm, snapshot, configuration), ask)


def _verify(attempter: Attempter, names: list[str]) -> Verification:
    try:
        if _leaves_processor_open(attempter.snapshot, attempter.configuration):
            return _verify_on_any_processor(attempter, names)
        return _Search(attempter).run(names)
    except UnsuitableError as unsuitable:
        unchecked = Ruling(status=str(unsuitable))
        return Verification(unchecked, dict.fromkeys(names, unchecked))


def _leaves_processor_open(snapshot: Snapshot, configuration: Configuration) -> bool:
    """A RUN line with no processor means llc's default one. A file with no RUN line could mean any."""
    target = configuration.target
    is_open = not configuration.tool and not target.cpu and target.arch in ("", "amdgcn")
    return is_open and snapshot.language is Language.MIR


def _verify_on_any_processor(attempter: Attempter, names: list[str]) -> Verification:
    """Only objections that are there on every processor count."""
    given = attempter.configuration
    result: Verification | None = None
    for cpu in _SAMPLE_PROCESSORS:
        target = make_target("amdgcn", cpu, given.target.mattr)
        guess = replace(
            attempter, configuration=replace(given, target=target, triple=given.triple or "amdgcn")
        )
        try:
            found = _Search(guess, may_be_foreign=not given.triple).run(names)
        except UnsuitableError:
            if result is None:
                raise
            continue
        if result is not None:
            found.module = _in_common(result.module, found.module)
            found.functions = result.functions | {
                name: _in_common(result.functions[name], ruling) for name, ruling in found.functions.items()
            }
        result = found
        names = [name for name in names if result.functions[name].objections]
        if not names:
            break
    assert result
    return result


def _in_common(first: Ruling, second: Ruling) -> Ruling:
    lines = {objection.span.line for objection in second.objections}
    objections = tuple(objection for objection in first.objections if objection.span.line in lines)
    return Ruling(objections, first.accepted or second.accepted, first.status and second.status)


def _halves(batch: list[str]) -> Sequence[list[str]]:
    return batch[: len(batch) // 2], batch[len(batch) // 2 :]


class _Search:
    """LLVM stops at its first error, and some errors name no function. So runs repeat, on ever fewer."""

    def __init__(self, attempt: Attempter, may_be_foreign: bool = False) -> None:
        self._attempt = attempt
        self._snapshot = attempt.snapshot
        self._skew = Skew(attempt.llvm, attempt.snapshot, attempt.configuration)
        self._may_be_foreign = may_be_foreign
        self._rulings: dict[str, Ruling] = {}
        self._bare: Attempt | None = None
        """The run with no functions, made only when the module is in doubt."""
        self._failed_runs = 0
        self._met_unknown_intrinsics = False

    def run(self, names: list[str]) -> Verification:
        batches = [names] if names else []
        while batches and (self._bare is None or self._bare.saw_everything):
            batches += [batch for batch in self._settle(batches.pop()) if batch]
        module = Ruling(accepted=True)
        if self._bare or not any(ruling.accepted for ruling in self._rulings.values()):
            bare = self._module_alone()
            own = [complaint for complaint in bare.complaints if not owner_of(complaint, self._snapshot)]
            module = self._ruling(bare, own, self._snapshot.module_parts) if own else Ruling()
            module = module._replace(accepted=not bare.complaints)
        if self._met_unknown_intrinsics:
            module = module._replace(accepted=False)
        return Verification(module, {name: self._rulings.get(name, Ruling()) for name in names})

    def _settle(self, batch: list[str]) -> Sequence[list[str]]:
        """Record the rulings that one run gives, and return the batches that need another."""
        attempt = self._attempt(batch)
        self._met_unknown_intrinsics |= bool(attempt.unknown_intrinsics)
        members = set(batch)
        owned: dict[str | None, list[Complaint]] = {}
        for complaint in attempt.complaints:
            owner = owner_of(complaint, self._snapshot)
            if owner is None or owner in members:
                owned.setdefault(owner, []).append(complaint)
        strays = owned.pop(None, [])
        if strays:
            bare = self._module_alone()
            strays = [complaint for complaint in strays if complaint not in bare.complaints]
            if not bare.saw_everything:
                return []
        if strays or not (owned or attempt.saw_everything):
            if len(batch) > 1:
                return _halves(batch)
            if not strays and not owned:  # it calls a function whose header does not parse
                return []
            owned.setdefault(batch[0], []).extend(strays)
        broken = [name for name in batch if name in owned]
        for name in broken:
            self._rulings[name] = self._ruling(attempt, owned[name], self._snapshot.functions[name])
        rest = [name for name in batch if name not in owned]
        passed = rest if attempt.saw_everything else self._read_before(attempt, broken[0], rest)
        for name in passed:
            self._rulings[name] = self._on_passing(name, attempt)
        rest = [name for name in rest if name not in self._rulings]
        self._failed_runs += 1
        # Rereading all the rest after each of many errors would take quadratic time.
        return _halves(rest) if self._failed_runs > 1 and len(rest) > _SMALL_BATCH else [rest]

    def _on_passing(self, name: str, attempt: Attempt) -> Ruling:
        if lacked := self._skew.lacked_intrinsic(self._snapshot.functions[name]):
            return Ruling(status=self._skew.status(f"It has no intrinsic `{lacked}`."))
        return Ruling(accepted=not self._calls(name, attempt.unknown_intrinsics))

    def _read_before(self, attempt: Attempt, broken: str, others: Iterable[str]) -> list[str]:
        """Machine functions are read and verified one by one, so those above a broken one have passed."""
        functions, (first, *_) = self._snapshot.functions, attempt.complaints
        in_machine_code = first.origin is Origin.MACHINE_VERIFIER or (
            first.line is not None and self._snapshot.part_at(first.line).section.kind is Kind.MIR_FUNCTION
        )
        limit = min((p.start for p in functions[broken] if p.section.kind is Kind.MIR_FUNCTION), default=0)
        return [name for name in others if in_machine_code and functions[name][-1].start < limit]

    def _calls(self, name: str, intrinsics: frozenset[str]) -> bool:
        parts = self._snapshot.functions[name] if intrinsics else ()
        return any(mentions(part.section).names & intrinsics for part in parts)

    def _module_alone(self) -> Attempt:
        if self._bare is None:
            bare = self._attempt([])
            if bare.complaints and bare.complaints[0].origin is Origin.CRASH:
                raise TroubleError(bare.complaints[0].message)
            self._bare = bare
            self._met_unknown_intrinsics |= bool(bare.unknown_intrinsics)
        return self._bare

    def _ruling(self, attempt: Attempt, complaints: list[Complaint], parts: Sequence[Part]) -> Ruling:
        lines = code_lines(parts)
        objections = dict.fromkeys(
            Objection(
                span_in(complaint, parts, attempt.sent),
                complaint.message,
                complaint.origin,
                tuple(line_span(line, lines[line]) for line in complaint.other_lines if line in lines),
                is_placed=complaint.line in lines and not complaint.message.startswith(NO_REASON),
                names_operand=complaint.names_operand,
            )
            for complaint in complaints
        )
        faults = tuple(each for each in objections if not self._skew.explains(each, parts))
        if not faults:
            return Ruling(status=self._skew.status(complaints[0].message))
        if self._may_be_foreign and is_about_a_word(complaints[0]):
            return Ruling(status="the file names no target, and LLVM cannot read it as AMDGPU code")
        return Ruling(faults)
