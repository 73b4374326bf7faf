"""How far through llc's pipeline a function is."""

import re
from collections.abc import Set
from enum import IntEnum, auto
from functools import cache

from amdgpu_ls.isa.families import LANE_MODE_PSEUDO, Family
from amdgpu_ls.text.wording import advice_on


class Stage(IntEnum):
    """The last milestone that the code has passed."""

    IR = auto()
    GENERIC = auto()
    SELECTED = auto()
    COPIES_FIXED = auto()
    CONTROL_FLOW_LOWERED = auto()
    LANE_MODES_LOWERED = auto()
    ALLOCATED = auto()
    PSEUDOS_EXPANDED = auto()
    MEMORY_LEGALIZED = auto()
    WAITS_INSERTED = auto()
    HAZARDS_RESOLVED = auto()
    SGPR_WAITS_INSERTED = auto()
    FINAL = auto()

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


# llc 22's passes in order, under the stage that holds after them: the first of each row reaches it.
# `a|b` is one pass under several names. Analyses are left out, since they run all over the pipeline.
_PIPELINE = {
    Stage.IR: """pre-isel-intrinsic-lowering expand-ir-insts|expand-fp|expand-large-div-rem
        amdgpu-remove-incompatible-functions amdgpu-printf-runtime-binding amdgpu-lower-ctor-dtor
        amdgpu-image-intrinsic-opt amdgpu-uniform-intrinsic-combine expand-variadics amdgpu-always-inline
        always-inline amdgpu-export-kernel-runtime-handles amdgpu-lower-exec-sync amdgpu-sw-lower-lds
        amdgpu-lower-module-lds amdgpu-atomic-optimizer atomic-expand amdgpu-promote-alloca
        loop-data-prefetch separate-const-offset-from-gep slsr gvn nary-reassociate early-cse
        amdgpu-codegenprepare loop-simplify licm canon-freeze loop-reduce mergeicmps expand-memcmp
        unreachableblockelim consthoist replace-with-veclib partially-inline-libcalls
        post-inline-ee-instrument|ee-instrument scalarize-masked-mem-intrin expand-reductions
        amdgpu-preload-kernel-arguments amdgpu-lower-kernel-arguments codegenprepare load-store-vectorizer
        amdgpu-lower-buffer-fat-pointers amdgpu-lower-intrinsics lowerswitch|lower-switch
        lowerinvoke|lower-invoke flattencfg|flatten-cfg sink amdgpu-late-codegenprepare
        amdgpu-unify-divergent-exit-nodes fix-irreducible unify-loop-exits structurizecfg
        amdgpu-annotate-uniform si-annotate-control-flow amdgpu-rewrite-undef-for-phi lcssa amdgpu-perf-hint
        objc-arc-contract callbrprepare|callbr-prepare safe-stack stack-protector""",
    Stage.GENERIC: """irtranslator amdgpu-prelegalizer-combiner localizer legalizer
        amdgpu-postlegalizer-combiner amdgpu-global-isel-divergence-lowering regbankselect
        amdgpu-regbankselect amdgpu-regbanklegalize amdgpu-regbank-combiner""",
    Stage.SELECTED: "instruction-select amdgpu-isel si-fix-sgpr-copies si-i1-copies",
    Stage.COPIES_FIXED: """finalize-isel early-tailduplication opt-phis stack-coloring localstackalloc
        dead-mi-elimination early-ifcvt early-machinelicm machine-cse machine-sink peephole-opt
        dead-mi-elimination si-fold-operands gcn-dpp-combine si-load-store-opt si-peephole-sdwa
        early-machinelicm machine-cse si-fold-operands dead-mi-elimination si-shrink-instructions
        reg-usage-propagation amdgpu-prepare-agpr-alloc detect-dead-lanes dead-mi-elimination init-undef
        processimpdefs|process-imp-defs unreachable-mbb-elimination si-opt-vgpr-liverange
        phi-node-elimination""",
    Stage.CONTROL_FLOW_LOWERED: """si-lower-control-flow twoaddressinstruction|two-address-instruction
        register-coalescer|simple-register-coalescing rename-independent-subregs
        rewrite-partial-reg-uses|amdgpu-rewrite-partial-reg-uses machine-scheduler
        amdgpu-pre-ra-optimizations""",
    Stage.LANE_MODES_LOWERED: """si-wqm si-optimize-exec-masking-pre-ra si-form-memory-clauses
        amdgpu-pre-ra-long-branch-reg greedy|regallocbasic regallocfast virtregrewriter|virt-reg-rewriter
        stack-slot-coloring si-lower-sgpr-spills si-pre-allocate-wwm-regs greedy|regallocbasic regallocfast
        si-lower-wwm-copies virtregrewriter|virt-reg-rewriter amdgpu-reserve-wwm-regs greedy|regallocbasic
        amdgpu-nsa-reassign amdgpu-rewrite-agpr-copy-mfma""",
    Stage.ALLOCATED: """virtregrewriter|virt-reg-rewriter|regallocfast amdgpu-mark-last-scratch-load
        stack-slot-coloring machine-cp machinelicm si-fix-vgpr-copies si-optimize-exec-masking
        removeredundantdebugvalues|remove-redundant-debug-values fixup-statepoint-caller-saved
        postra-machine-sink shrink-wrap prologepilog|prolog-epilog machine-latecleanup branch-folder
        tailduplication machine-cp""",
    Stage.PSEUDOS_EXPANDED: """postrapseudos|post-ra-pseudos si-shrink-instructions si-post-ra-bundler
        postmisched|post-RA-sched block-placement fentry-insert xray-instrumentation gcn-create-vopd""",
    Stage.MEMORY_LEGALIZED: "si-memory-legalizer",
    Stage.WAITS_INSERTED: """si-insert-waitcnts si-mode-register si-insert-hard-clauses
        si-late-branch-lowering amdgpu-set-wave-priority si-pre-emit-peephole""",
    Stage.HAZARDS_RESOLVED: "post-RA-hazard-rec",
    Stage.SGPR_WAITS_INSERTED: "amdgpu-wait-sgpr-hazards amdgpu-lower-vgpr-encoding amdgpu-insert-delay-alu",
    Stage.FINAL: """branch-relaxation RegUsageInfoCollector|reg-usage-collector remove-loads-into-fake-uses
        livedebugvalues|live-debug-values machine-sanmd amdgpu-preload-kern-arg-prolog stack-frame-layout
        amdgpu-resource-usage""",
}
# llc starts and stops after these only once the passes attached to them have run too.
_LAST_ATTACHED = {
    "phi-node-elimination": "si-lower-control-flow",
    "machine-scheduler": "si-form-memory-clauses",
}
_PASS = re.compile(r"([\w-]+)(?:<[^<>]*>)?(?:,(\d{1,4}))?")

# Opcodes that show that the next stage has not been reached, whatever the RUN line says.
_NOT_PAST = {
    Stage.SELECTED: Family(r"SI_KILL_\w+_PSEUDO"),
    Stage.COPIES_FIXED: Family(r"PHI|SI_(?:IF|ELSE|IF_BREAK|LOOP|END_CF|WATERFALL_LOOP)"),
    Stage.CONTROL_FLOW_LOWERED: LANE_MODE_PSEUDO,
    Stage.PSEUDOS_EXPANDED: Family("ATOMIC_FENCE"),
    Stage.MEMORY_LEGALIZED: Family(r"S_WAIT\w+_soft"),
}
# Opcodes that llc removes, but that hand-written late code keeps. They only limit what is guessed.
_LIKELY_NOT_PAST = {
    Stage.ALLOCATED: Family(r"COPY|SI_RETURN|SI_SPILL_\w+|E(?:NTER|XIT)_STRICT_\w+|S_\w+_term"),
    Stage.WAITS_INSERTED: Family("SI_EARLY_TERMINATE_SCC0"),
}
_REACHED = {
    Stage.LANE_MODES_LOWERED: Family(r"E(?:NTER|XIT)_STRICT_\w+|SI_EARLY_TERMINATE_SCC0"),
    Stage.MEMORY_LEGALIZED: Family(r"S_WAIT\w+_soft"),
    Stage.SGPR_WAITS_INSERTED: Family("S_DELAY_ALU"),
}


@cache
def pipeline_passes() -> dict[str, list[tuple[Stage, Stage]]]:
    """For each pass name, the stages before and after each of its runs."""
    runs: dict[str, list[tuple[Stage, Stage]]] = {}
    before = Stage.IR
    for after, row in _PIPELINE.items():
        for names in row.split():
            for name in names.split("|"):
                runs.setdefault(name, []).append((Stage.IR if name == "amdgpu-isel" else before, after))
            before = after
    return runs


def stage_before(pass_name: str) -> Stage | None:
    """`pass_name` is as llc takes it: `greedy`, `greedy<vgpr>`, or `greedy,2` for its third run."""
    around = _stages_around(pass_name)
    return around and around[0]


def has_attached_passes(pass_name: str) -> bool:
    return pass_name.removesuffix(",0") in _LAST_ATTACHED


def stage_after(pass_name: str) -> Stage | None:
    around = _stages_around(_LAST_ATTACHED.get(pass_name.removesuffix(",0"), pass_name))
    return around and around[1]


def _stages_around(pass_name: str) -> tuple[Stage, Stage] | None:
    found = _PASS.fullmatch(pass_name)
    runs = pipeline_passes().get(found[1]) if found else None
    if not found or not runs:
        return None
    instance = 0 if runs[0][1] is Stage.IR else int(found[2] or 0)
    return runs[instance] if instance < len(runs) else None


def parse_stage(text: str) -> Stage:
    """A stage's label, or the name of the pass that the code has just left. Raises ValueError."""
    labels = {stage.label: stage for stage in Stage}
    if stage := labels.get(text.lower()) or stage_after(text):
        return stage
    sentences = (
        f"`{text}` is no stage and no pass of llc's pipeline.",
        advice_on(text, [*labels, *pipeline_passes()]),
        f"The stages are {', '.join(labels)}.",
    )
    raise ValueError(" ".join(filter(None, sentences)))


def infer_stage(
    opcodes: Set[str], has_virtual_registers: bool, enters_wqm: bool, declared: Stage | None
) -> Stage:
    """A machine function's stage: the earliest that both its contents and `declared` allow.

    `enters_wqm` says that it has `$exec = S_WQM`.
    """
    bounds = {_bounds(opcode) for opcode in opcodes}
    reached = max(
        [Stage.LANE_MODES_LOWERED if enters_wqm else Stage.GENERIC, *(bound[0] for bound in bounds)]
    )
    likely_limit = min((bound[1] for bound in bounds), default=Stage.FINAL)
    limit = min((bound[2] for bound in bounds), default=Stage.FINAL)
    if has_virtual_registers:
        limit = min(limit, Stage.LANE_MODES_LOWERED)
    start = declared if declared and declared > Stage.IR else Stage.SELECTED
    return min(max(start, min(reached, likely_limit)), limit)


def last_likely_stage(opcode: str) -> Stage:
    """After it, llc's own code has no such instruction."""
    return min(_bounds(opcode)[1:])


@cache
def _bounds(opcode: str) -> tuple[Stage, Stage, Stage]:
    """The stage that an opcode shows was reached, the last at which it is likely, and the last it allows."""

    def first(table: dict[Stage, Family], default: Stage) -> Stage:
        return next((stage for stage, family in table.items() if opcode in family), default)

    limit = Stage.GENERIC if opcode.startswith("G_") else first(_NOT_PAST, Stage.FINAL)
    return first(_REACHED, Stage.GENERIC), first(_LIKELY_NOT_PAST, Stage.FINAL), limit
