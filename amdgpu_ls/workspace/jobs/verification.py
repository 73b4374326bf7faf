"""LLVM's parsers and verifiers."""

from collections.abc import Iterator, Mapping, Sequence

from amdgpu_ls.llvm import verifier
from amdgpu_ls.llvm.complaints import Origin
from amdgpu_ls.llvm.toolchain import TABLES_VERSION
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.finding import Finding, Severity
from amdgpu_ls.rules.llvm import RULE
from amdgpu_ls.rules.runner import Verdict, merge
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.job import VERIFICATION, Answer, Job, Request, Unit

_SPELLING_CODES = frozenset({"syntax", "unknown-name"})


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    llvm, snapshot, configurations, names, cancellation = request
    shared = [verifier.for_verifying(each, snapshot.language) for each in configurations]
    runs = {
        each: verifier.verify(llvm, snapshot, each, names, cancellation) for each in dict.fromkeys(shared)
    }
    results = [runs[each] for each in shared]
    module_is_sound = not any(result.module.faults for result in results)
    answers: dict[Unit, Answer] = {None: _answer(request, [result.module for result in results])}
    known: dict[tuple[verifier.Verdict, ...], Answer] = {}
    for name in names:
        verdicts = tuple(result.functions[name] for result in results)
        if verdicts not in known:
            answer = _answer(request, verdicts)
            known[verdicts] = answer._replace(accepted=answer.accepted and module_is_sound)
        answers[name] = known[verdicts]
    yield answers


def _answer(request: Request, verdicts: Sequence[verifier.Verdict]) -> Answer:
    """`verdicts` has one for each configuration."""
    pairs = list(zip(request.configurations, verdicts, strict=True))
    found = merge([(each, [_verdict(fault, each) for fault in verdict.faults]) for each, verdict in pairs])
    meant_to_pass = [verdict for each, verdict in pairs if not each.expects_failure] or verdicts
    accepted = all(verdict.accepted for verdict in meant_to_pass)
    was_read = all(verdict.accepted or _only_verifiers_object(verdict) for verdict in meant_to_pass)
    is_newer = request.llvm.major > TABLES_VERSION
    excused = (_SPELLING_CODES if was_read else frozenset()) | (
        {"operand"} if accepted and is_newer else set()
    )
    # LLVM takes a misspelt intrinsic for a plain declaration, so its silence on names in IR means little.
    knows_intrinsics = accepted and is_newer and request.snapshot.language is Language.IR
    return Answer(
        tuple(found),
        next((verdict.status for verdict in verdicts if verdict.status), ""),
        accepted,
        excused_in_ir=excused if knows_intrinsics else excused - {"unknown-name"},
        excused_in_mir=excused,
    )


def _only_verifiers_object(verdict: verifier.Verdict) -> bool:
    return bool(verdict.faults) and all(fault.origin is Origin.MACHINE_VERIFIER for fault in verdict.faults)


def _verdict(fault: verifier.Fault, configuration: Configuration) -> Verdict:
    is_tolerated = fault.origin is Origin.IR_VERIFIER and "-disable-verify" in configuration.flags
    related = [(span, "LLVM also names this instruction") for span in fault.related]
    finding = Finding(fault.span, fault.message, related=related)
    return Verdict(RULE.code, Severity.INFO if is_tolerated else RULE.severity, finding)


JOB = Job(VERIFICATION, _run, pause=0.15)
