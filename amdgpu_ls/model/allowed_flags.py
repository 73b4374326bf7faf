"""The only flags that get from a RUN line to LLVM.

llc has thousands of options, and some write files or load libraries, so no list of bad ones could be
complete. A flag passes by its exact name, and only with a value of the form given here.
Most are in the table of tuning flags. Those listed here do more than tune, or `--help-hidden` omits them.
"""

import re
from collections.abc import Callable

from amdgpu_ls.isa.command_lines import pass_names, tuning_values
from amdgpu_ls.model.stage import pipeline_passes

_SWITCHES = """
    O0 O1 O2 O3 Os Oz global-isel fast-isel new-reg-bank-select regbankselect-fast regbankselect-greedy
    amdgpu-global-isel-new-legality simplify-mir early-live-intervals post-RA-scheduler tailcallopt
    emit-call-site-info debug-entry-values force-dwarf-frame-section experimental-debug-variable-locations
    simplifycfg-require-and-preserve-domtree amdgpu-codegenprepare-break-large-phis
    amdgpu-codegenprepare-disable-idiv-expansion amdgpu-codegenprepare-expand-div64
    amdgpu-codegenprepare-mul24 amdgpu-codegenprepare-widen-constant-loads
    amdgpu-enable-rewrite-partial-reg-uses amdgpu-remove-redundant-endcf amdgpu-spill-sgpr-to-vgpr
    amdgpu-spill-vgpr-to-agpr schedmodel"""
_NUMBERS = """
    global-isel-abort amdhsa-code-object-version amdgpu-s-branch-bits"""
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
    print default lto lto-pre-link thinlto thinlto-pre-link liveintervals livevars slotindexes virtregmap
    print-machine-uniformity mir-canonicalizer mir-namer aa-eval adce aggressive-instcombine argpromotion
    attributor bdce constmerge correlated-propagation dce deadargelim div-rem-pairs dse function-attrs
    globaldce globalopt gvn-hoist gvn-sink indvars infer-address-spaces infer-alignment inferattrs inline
    instcombine instnamer instsimplify ipsccp jump-threading loop-deletion loop-idiom loop-rotate
    loop-unroll loop-vectorize mem2reg memcpyopt mergefunc mergereturn newgvn reassociate reg2mem scalarizer
    sccp simple-loop-unswitch simplifycfg slp-vectorizer speculative-execution sroa strip
    strip-dead-prototypes tailcallelim vector-combine""".split()  # noqa: SIM905
)
_PASS_PARAMETERS = re.compile(r"<[\w=;-]*>", re.ASCII)


def _are_known_passes(text: str) -> bool:
    names = re.split(r"[(),]+", _PASS_PARAMETERS.sub("", text).strip(")"))
    return all(name.isdecimal() or _is_known_pass(name) for name in names)


def _is_known_pass(name: str) -> bool:
    is_targets_own = name.startswith(("amdgpu-", "si-", "gcn-")) and name in pass_names()
    return is_targets_own or name in _OTHER_PASSES or name in pipeline_passes()


def _checks(names: str, pattern: str) -> dict[str, Callable[[str], object]]:
    return dict.fromkeys(names.split(), re.compile(pattern, re.ASCII).fullmatch)


_FORMS = {"switch": r"(?:[01]|true|false|True|False|TRUE|FALSE)?", "number": r"-?\d{1,19}(?:\.\d{1,9})?"}
_SWITCH_CHECKS = _checks(_SWITCHES, _FORMS["switch"])
_VALUE_CHECKS = {
    **_checks(_NUMBERS, _FORMS["number"]),
    **_checks(_WORDS, r"\w[-\w.:,]{0,200}"),
    **_checks("mattr", r"[-+\w.,]{0,4000}"),
    **dict.fromkeys(PASS_FLAGS, _are_known_passes),
}


def takes_value(name: str) -> bool:
    """Whether the next word is the flag's value, when it has no `=`."""
    values = () if name in _SWITCH_CHECKS else tuning_values(name)
    return name in _VALUE_CHECKS or (bool(values) and "switch" not in values)


def is_allowed(name: str, value: str) -> bool:
    check = _SWITCH_CHECKS.get(name) or _VALUE_CHECKS.get(name)
    if check:
        return bool(check(value))
    if not value:  # where some LLVM wants one, it would take the next flag for it
        return list(tuning_values(name)) == ["switch"]
    return any(
        re.fullmatch(_FORMS[form], value, re.ASCII) if form in _FORMS else form == f"={value}"
        for form in tuning_values(name)
    )
