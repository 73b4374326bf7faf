"""LLVM's parsers and verifiers."""

from collections.abc import Iterator, Mapping, Sequence

from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.llvm.verification.llvm_errors import Origin
from amdgpu_ls.llvm.verification.ruling import Objection, Ruling
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Related, Severity
from amdgpu_ls.rules.llvm import refusal
from amdgpu_ls.rules.merging import merge
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.background.job import VERIFICATION, Answer, Job, Request, Unit

# No LLVM knows more of a function's own body than we do; it only checks less of it.
_SETTLED_BY_READING = frozenset({Basis.GRAMMAR, Basis.NAMES, Basis.INTRINSICS, Basis.DECLARATIONS})


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    from amdgpu_ls.llvm.programs.own_names import has_name
    from amdgpu_ls.llvm.verification import verifier

    llvm, snapshot, configurations, names, cancellation = request
    assert llvm
    shared = [verifier.for_verifying(each, snapshot.language) for each in configurations]
    runs = {
        each: verifier.verify(llvm, snapshot, each, names, cancellation) for each in dict.fromkeys(shared)
    }
    results = [runs[each] for each in shared]
    module_is_sound = not any(result.module.objections for result in results)
    answers: dict[Unit, Answer] = {None: _answer(request, [result.module for result in results])}
    known: dict[tuple[Ruling, ...], Answer] = {}
    for name in names:
        rulings = tuple(result.functions[name] for result in results)
        if rulings not in known:
            answer = _answer(request, rulings)
            known[rulings] = answer._replace(accepted=answer.accepted and module_is_sound)
        answers[name] = known[rulings]
    unknown = {named for each in configurations for named in each.unknown_names}
    own_names = frozenset(named.name for named in unknown if has_name(llvm, named))
    yield {unit: answer._replace(own_names=own_names) for unit, answer in answers.items()}


def _answer(request: Request, rulings: Sequence[Ruling]) -> Answer:
    """`rulings` has one for each configuration."""
    pairs = list(zip(request.configurations, rulings, strict=True))
    found = merge(
        [(each, [_diagnostic(objection, each) for objection in ruling.objections]) for each, ruling in pairs]
    )
    meant_to_pass = [ruling for each, ruling in pairs if not each.expects_failure] or rulings
    accepted = all(ruling.accepted for ruling in meant_to_pass)
    is_sound = all(ruling.accepted or ruling.accepted_by_another for ruling in meant_to_pass)
    was_read = is_sound or all(ruling.accepted or _only_verifiers_object(ruling) for ruling in meant_to_pass)
    is_newer = request.llvm is not None and request.llvm.major > TABLES_VERSION
    excused = (_SETTLED_BY_READING if was_read else frozenset()) | ({Basis.OPERANDS} if is_sound else set())
    # LLVM takes a misspelt intrinsic for a plain declaration, so its silence on names in IR means little.
    knows_intrinsics = accepted and is_newer and request.snapshot.language is Language.IR
    return Answer(
        tuple(found),
        tuple(dict.fromkeys(ruling.status for ruling in rulings if ruling.status)),
        accepted,
        excused_in_ir=excused if knows_intrinsics else excused - {Basis.INTRINSICS},
        excused_in_mir=excused,
        is_passed_over=any(not (each.accepted or each.objections or each.status) for each in meant_to_pass),
    )


def _only_verifiers_object(ruling: Ruling) -> bool:
    return bool(ruling.objections) and all(
        objection.origin is Origin.MACHINE_VERIFIER for objection in ruling.objections
    )


def _diagnostic(objection: Objection, configuration: Configuration) -> Diagnostic:
    is_tolerated = objection.origin is Origin.IR_VERIFIER and "-disable-verify" in configuration.flags
    related = tuple(Related(span, "LLVM also names this instruction") for span in objection.related)
    is_crash = objection.origin is Origin.CRASH
    found = refusal(objection.span, objection.message, is_crash=is_crash)._replace(related=related)
    return found._replace(severity=Severity.INFO) if is_tolerated else found


JOB = Job(VERIFICATION, _run, pause=0.15)
