"""The only flags that get from a RUN line to LLVM.

llc has thousands of options, and some write files or load libraries, so no list of bad ones could be
complete. A flag passes by its exact name, and only with a value of the form given here.
"""

import re
from collections.abc import Callable

from amdgpu_ls.model.stage import pipeline_passes

_SWITCHES = """
    O0 O1 O2 O3 Os Oz global-isel fast-isel new-reg-bank-select regbankselect-fast regbankselect-greedy
    disable-gisel-legality-check amdgpu-global-isel-new-legality enable-new-pm
    verify-machineinstrs verify-regalloc verify-coalescing verify-misched verify-each disable-verify
    allow-incomplete-ir simplify-mir early-live-intervals enable-ipra enable-misched enable-post-misched
    enable-amdgpu-aa misched-cluster misched-regpressure misched-postra post-RA-scheduler optimize-regalloc
    greedy-reverse-local-assignment greedy-regclass-priority-trumps-globalness sink-insts-to-avoid-spills
    enable-unsafe-fp-math enable-no-infs-fp-math enable-no-nans-fp-math enable-no-signed-zeros-fp-math
    tailcallopt disable-block-placement disable-copyprop disable-machine-cse disable-machine-licm
    disable-machine-sink disable-separate-const-offset-from-gep disable-promote-alloca-to-lds
    disable-promote-alloca-to-vector emit-call-site-info debug-entry-values force-dwarf-frame-section
    experimental-debug-variable-locations simplifycfg-require-and-preserve-domtree r600-ir-structurize
    amdgcn-skip-cache-invalidations amdgpu-bypass-slow-div amdgpu-codegenprepare-break-large-phis
    amdgpu-codegenprepare-disable-idiv-expansion amdgpu-codegenprepare-expand-div64
    amdgpu-codegenprepare-mul24 amdgpu-codegenprepare-widen-constant-loads amdgpu-dce-in-ra
    amdgpu-disable-clustered-low-occupancy-reschedule amdgpu-disable-loop-alignment
    amdgpu-disable-unclustered-high-rp-reschedule amdgpu-dpp-combine amdgpu-early-ifcvt
    amdgpu-early-inline-all amdgpu-enable-delay-alu amdgpu-enable-image-intrinsic-optimizer
    amdgpu-enable-lower-exec-sync amdgpu-enable-lower-module-lds amdgpu-enable-merge-m0
    amdgpu-enable-pre-ra-optimizations amdgpu-enable-promote-kernel-arguments
    amdgpu-enable-remove-incompatible-functions amdgpu-enable-rewrite-partial-reg-uses
    amdgpu-enable-sw-lower-lds amdgpu-enable-uniform-intrinsic-combine amdgpu-enable-vopd
    amdgpu-expert-scheduling-mode amdgpu-function-calls amdgpu-igrouplp-exact-solver
    amdgpu-internalize-symbols amdgpu-ir-lower-kernel-arguments amdgpu-kernarg-preload
    amdgpu-load-store-vectorizer amdgpu-loop-prefetch amdgpu-lower-global-ctor-dtor amdgpu-mfma-vgpr-form
    amdgpu-mode-register amdgpu-opt-exec-mask-pre-ra amdgpu-opt-vgpr-liverange
    amdgpu-prealloc-sgpr-spill-vgprs amdgpu-prelink amdgpu-reassign-regs amdgpu-remove-redundant-endcf
    amdgpu-scalar-ir-passes amdgpu-scalarize-global-loads amdgpu-schedule-relaxed-occupancy
    amdgpu-sdwa-peephole amdgpu-set-wave-priority amdgpu-sgpr-hazard-boundary-cull
    amdgpu-sgpr-hazard-mem-wait-cull amdgpu-sgpr-hazard-wait amdgpu-simplify-libcall
    amdgpu-spill-sgpr-to-vgpr amdgpu-spill-vgpr-to-agpr amdgpu-stress-function-calls
    amdgpu-super-align-lds-globals amdgpu-use-aa-in-codegen amdgpu-use-amdgpu-trackers
    amdgpu-use-divergent-register-indexing amdgpu-vgpr-index-mode amdgpu-waitcnt-forcezero
    amdgpu-waitcnt-load-forcezero"""
_NUMBERS = """
    global-isel-abort stress-regalloc amdhsa-code-object-version mem-intrinsic-expand-size inline-threshold
    combiner-tokenfactor-inline-limit amdgpu-assume-dynamic-stack-object-size
    amdgpu-assume-external-call-stack-size amdgpu-hard-clause-length-limit amdgpu-inline-max-bb
    amdgpu-igrouplp-exact-solver-cutoff amdgpu-igrouplp-exact-solver-max-branches
    amdgpu-kernarg-preload-count amdgpu-long-branch-factor amdgpu-max-memory-clause amdgpu-memcpy-loop-unroll
    amdgpu-mfma-padding-ratio amdgpu-nsa-threshold amdgpu-promote-alloca-to-vector-limit
    amdgpu-promote-alloca-to-vector-max-regs amdgpu-promote-alloca-to-vector-vgpr-ratio amdgpu-s-branch-bits
    amdgpu-schedule-metric-bias amdgpu-set-wave-priority-valu-insts-threshold
    amdgpu-sgpr-hazard-mem-wait-cull-threshold amdgpu-snop-padding"""
_WORDS = """
    mtriple march mcpu target-abi float-abi code-model relocation-model exception-model fp-contract
    denormal-fp-math denormal-fp-math-f32 data-layout misched misched-prera-direction misched-postra-direction
    regalloc sgpr-regalloc vgpr-regalloc wwm-regalloc amdgpu-atomic-optimizer-strategy
    amdgpu-lower-module-lds-strategy amdgpu-sched-strategy"""
PASS_FLAGS = frozenset({"run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after"})
"""The names of the flags that say which passes run."""

# Beside the code generator's own. Left out on purpose: `dot-*`, `view-*`, profilers and coverage, which
# write files, read them or start a viewer.
_OTHER_PASSES = frozenset(
    """none verify machineverifier module cgscc function machine-function loop loop-mssa require invalidate
    print default lto lto-pre-link thinlto thinlto-pre-link liveintervals livevars slotindexes
    print-machine-uniformity mir-canonicalizer mir-namer aa-eval adce aggressive-instcombine argpromotion
    attributor bdce constmerge correlated-propagation dce deadargelim div-rem-pairs dse function-attrs
    globaldce globalopt gvn-hoist gvn-sink indvars infer-address-spaces infer-alignment inferattrs inline
    instcombine instnamer instsimplify ipsccp jump-threading loop-deletion loop-idiom loop-rotate loop-unroll
    loop-vectorize mem2reg memcpyopt mergefunc mergereturn newgvn reassociate reg2mem scalarizer sccp
    simple-loop-unswitch simplifycfg slp-vectorizer speculative-execution sroa strip strip-dead-prototypes
    tailcallelim vector-combine amdgpu-attributor amdgpu-lower-kernel-attributes amdgpu-simplifylib
    amdgpu-promote-alloca-to-vector amdgpu-promote-kernel-arguments amdgpu-rewrite-out-arguments
    amdgpu-unify-metadata amdgpu-usenative""".split()  # noqa: SIM905
)
_PASS_PARAMETERS = re.compile(r"<[\w=;-]*>", re.ASCII)


def _are_known_passes(text: str) -> bool:
    names = re.split(r"[(),]+", _PASS_PARAMETERS.sub("", text).strip(")"))
    return all(name in _OTHER_PASSES or name in pipeline_passes() or name.isdecimal() for name in names)


def _checks(names: str, pattern: str) -> dict[str, Callable[[str], object]]:
    return dict.fromkeys(names.split(), re.compile(pattern, re.ASCII).fullmatch)


_SWITCH_CHECKS = _checks(_SWITCHES, r"(?:[01]|true|false|True|False|TRUE|FALSE)?")
_VALUE_CHECKS = {
    **_checks(_NUMBERS, r"-?\d{1,19}(?:\.\d{1,9})?"),
    **_checks(_WORDS, r"\w[-\w.:,]{0,200}"),
    **_checks("mattr", r"[-+\w.,]{0,4000}"),
    **dict.fromkeys(PASS_FLAGS, _are_known_passes),
}


def takes_value(name: str) -> bool:
    """Whether the next word is the flag's value, when it has no `=`."""
    return name in _VALUE_CHECKS


def is_allowed(name: str, value: str) -> bool:
    check = _SWITCH_CHECKS.get(name) or _VALUE_CHECKS.get(name)
    return bool(check and check(value))
