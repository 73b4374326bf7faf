import pytest

from tests.support.snippets import check, check_fix, document, markers, mir

X = " ; expect: missing-wait"
END = "S_ENDPGM 0"
RETURN = "S_SETPC_B64_return undef $sgpr30_sgpr31"
CALL = "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu, implicit $vgpr2"
STORE = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr9, 0, 0, implicit $exec"
LDS_STORE = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr9, 0, 0, implicit $exec"
SPILL = "SCRATCH_STORE_DWORD $vgpr9, $vgpr0, 0, 0, implicit $exec, implicit $flat_scr"
DEALLOC = "S_SENDMSG 3, implicit $exec, implicit $m0"
SCALAR_LOAD = "$sgpr4 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0"
LDS_FILL = "GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0, implicit $m0, implicit $exec"
IMAGE = "$sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7"
SAMPLER = "$sgpr8_sgpr9_sgpr10_sgpr11"
SAMPLE = (
    f"$vgpr2 = IMAGE_SAMPLE_V1_V1_gfx10 $vgpr0, {IMAGE}, {SAMPLER}, 1, 0, 0, 0, 0, 0, 0, 0, 0, implicit $exec"
)
VM0, VM1, LGKM0, LGKM1 = (
    f"S_WAITCNT .{counts}" for counts in ("Vmcnt_0", "Vmcnt_1", "Lgkmcnt_0", "Lgkmcnt_1")
)


def load(number, opcode="GLOBAL_LOAD_DWORD"):
    return f"$vgpr{number} = {opcode} $vgpr0_vgpr1, 0, 0, implicit $exec"


def flat_load(number, memory=""):
    return f"{load(number, 'FLAT_LOAD_DWORD')}, implicit $flat_scr{memory}"


def lds_load(number, gds=0):
    return f"$vgpr{number} = DS_READ_B32 $vgpr0, 0, {gds}, implicit $m0, implicit $exec"


def use(number):
    return f"$vgpr20 = V_MOV_B32_e32 $vgpr{number}, implicit $exec"


def write(number):
    return f"$vgpr{number} = V_MOV_B32_e32 0, implicit $exec"


def export(target, number=2):
    return f"EXP {target}, $vgpr{number}, undef $vgpr0, undef $vgpr0, undef $vgpr0, 0, 0, 1, implicit $exec"


def asm(text, *groups):
    return ", ".join([f'INLINEASM &"{text}", 1', *groups])


def atomic(ordering, scope="agent"):
    memory = f'(store syncscope("{scope}") {ordering} (s32), addrspace 1)'
    return f"GLOBAL_STORE_DWORD $vgpr4_vgpr5, $vgpr9, 0, 0, implicit $exec :: {memory}"


def late(cpu, *lines, **parts):
    """Labels start in the first column, and all else is indented."""
    body = [line if line.startswith("bb.") else "  " + line for line in ("bb.0:", *lines)]
    return mir("\n".join(body), f"-mcpu={cpu} -start-after=si-insert-waitcnts", **parts)


def check_waits(text):
    """These snippets leave out wait states, which are another rule's concern."""
    found = [
        each for each in document(text).diagnostics() if each.severity.is_alarm and each.code != "hazard"
    ]
    assert [(each.span.line + 1, each.code) for each in found] == markers(text), [
        each.message for each in found
    ]
    return found


OUTPUT, INPUT = "10, def $vgpr2", "9, $vgpr0_vgpr1"
ASM_LOAD = "global_load_dword $0, $1, off"
CASES = {
    "loads return in order": ("gfx900", load(2), load(3), VM1, use(2), use(3) + X),
    "stores count as loads up to gfx9": ("gfx900", load(2), STORE, VM1, use(2)),
    "stores have their own counter from gfx10": ("gfx1030", load(2), STORE, VM1, use(2) + X),
    "scalar loads keep no order": (
        "gfx900",
        SCALAR_LOAD,
        lds_load(2),
        LGKM1,
        "$sgpr5 = S_MOV_B32 $sgpr4" + X,
    ),
    "LDS keeps order": ("gfx900", lds_load(2), lds_load(3), LGKM1, use(2)),
    "LDS and GDS overtake each other": ("gfx900", lds_load(2), lds_load(3, gds=1), LGKM1, use(2) + X),
    "flat needs both counters": ("gfx1030", flat_load(2), VM0, use(2) + X),
    "flat that cannot reach LDS": ("gfx1030", flat_load(2, " :: (load (s32), addrspace 1)"), VM0, use(2)),
    "flat breaks the order up to gfx9": ("gfx942", load(2), flat_load(3), VM1, use(2) + X),
    "flat keeps the order from gfx10": ("gfx1100", load(2), flat_load(3), VM1, use(2)),
    "part of a tuple": ("gfx900", load("2_vgpr3", "GLOBAL_LOAD_DWORDX2"), use(4), use(3) + X),
    "overwriting a result": ("gfx900", load(2), write(2) + X),
    "a load over its own kind": ("gfx1100", load(2), load(2)),
    "a load over a sample": ("gfx1030", SAMPLE, load(2) + X),
    "a load over a load on gfx12": ("gfx1200", load(2), load(2) + X),
    "an LDS load over an LDS load": ("gfx900", lds_load(2), lds_load(2) + X),
    "gfx12's counters": ("gfx1200", load(2), lds_load(3), "S_WAIT_LOADCNT 0", use(2), use(3) + X),
    "waits on one counter": ("gfx1030", load(2), "S_WAITCNT_VMCNT undef $sgpr_null, 0", use(2)),
    "an export's source": ("gfx900", export(32), use(2), write(2) + X),
    "exports of one kind": ("gfx900", export(32), export(33, 3), "S_WAITCNT .Expcnt_1", write(2)),
    "exports of two kinds": ("gfx900", export(12), export(33, 3), "S_WAITCNT .Expcnt_1", write(2) + X),
    "exec under an export": ("gfx900", export(0), "$exec = S_MOV_B64 $sgpr0_sgpr1" + X),
    "a GDS source": ("gfx900", lds_load(2, gds=1), write(0) + X),
    "an interpolation waits by itself": (
        "gfx1100",
        *(f"$vgpr{n} = LDS_PARAM_LOAD 0, 0, 0, implicit $m0, implicit $exec" for n in (2, 3)),
        *(
            f"$vgpr5 = V_INTERP_P10_F32_inreg 0, $vgpr{n}, 0, $vgpr0, 0, $vgpr{n}, 0, 1, implicit $m0, "
            f"implicit $exec, implicit $mode{mark}"
            for n, mark in ((2, ""), (3, X))
        ),
    ),
    "a load into LDS": ("gfx942", LDS_FILL, LDS_FILL, lds_load(2) + X),
    "undef reads nothing": ("gfx900", load(2), "$vgpr3 = V_MOV_B32_e32 undef $vgpr2, implicit $exec"),
    "a tuple named for liveness": ("gfx900", load(3), use(2) + ", implicit $vgpr2_vgpr3"),
    "inside a bundle": (
        "gfx900",
        "BUNDLE implicit-def $vgpr2 {",
        load(2),
        load(3),
        VM1,
        use(2),
        use(3) + X,
        "}",
    ),
    "the shorter path decides": (
        "gfx900",
        *(load(2), "S_CBRANCH_SCC1 %bb.2, implicit $scc", "bb.1:", load(3), "bb.2:", VM1, use(2) + X),
    ),
    "around a loop": ("gfx900", "bb.1:", use(2) + X, load(2), "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:"),
    "a callee waits for its arguments": ("gfx900", load(2), CALL, use(2)),
    "but not for its own address": ("gfx900", SCALAR_LOAD, CALL + X),
    "a barrier on gfx900": ("gfx900", LDS_STORE, "S_BARRIER" + X),
    "an unfenced barrier": ("gfx90a", LDS_STORE, "S_BARRIER"),
    "a release": ("gfx1030", STORE, atomic("release") + X),
    "a relaxed store": ("gfx1030", STORE, atomic("monotonic")),
    "a workgroup shares its cache": ("gfx942", STORE, atomic("release", "workgroup")),
    "but not its LDS order": ("gfx942", LDS_STORE, atomic("release", "workgroup") + X),
    "one address space": ("gfx942", LDS_STORE, atomic("release", "agent-one-as")),
    "a write-back": ("gfx1200", "GLOBAL_WB 24, implicit $exec", atomic("monotonic") + X),
    "an invalidate": ("gfx1030", load(2), "BUFFER_GL0_INV implicit $exec" + X),
    "an acquire": (
        "gfx942",
        load(2) + " :: (load acquire (s32), addrspace 1)",
        "BUFFER_INV 17, implicit $exec" + X,
    ),
    "an acquire fence": (
        "gfx1200",
        load(2) + " :: (load monotonic (s32), addrspace 1)",
        "GLOBAL_INV 24, implicit $exec" + X,
    ),
    "a plain load is no acquire": ("gfx1200", load(2), "GLOBAL_INV 24, implicit $exec"),
    "the end of a geometry shader": ("gfx900", STORE, "S_SENDMSG 3, implicit $exec, implicit $m0" + X),
    "freeing VGPRs under a scratch store": ("gfx1100", SPILL, STORE, DEALLOC + X),
    "freeing them under a global store": ("gfx1200", STORE, DEALLOC),
    "a wait in assembly": ("gfx900", load(2), load(3), asm("s_waitcnt vmcnt(1)"), use(2), use(3) + X),
    "a count from an operand": ("gfx900", load(2), load(3), asm("s_waitcnt vmcnt($0)", "13, 1"), use(3) + X),
    "a wait in a comment": ("gfx900", load(2), asm("; s_waitcnt vmcnt(0)"), use(2) + X),
    "assembly that waits for its input": ("gfx900", load(2), asm("s_waitcnt 0", "9, $vgpr2")),
    "assembly that does not": ("gfx900", load(2), asm("; use $0", "9, $vgpr2") + X),
    "a load in assembly": ("gfx900", asm(ASM_LOAD, OUTPUT, INPUT), asm("", "9, $vgpr2"), use(2) + X),
    "with its wait": ("gfx900", asm(ASM_LOAD + r"\0As_waitcnt vmcnt(0)", OUTPUT, INPUT), use(2)),
    "a macro may wait": ("gfx900", load(2), asm("drain_all"), use(2)),
    "independent faults": ("gfx900", load(2), use(2) + X, load(3), use(3) + X),
    "no processor": ("", load(2), use(2)),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    check_waits(late(*CASES[name], END))


@pytest.mark.parametrize(("features", "mark"), [("", X), (",-d16-write-vgpr32", "")])
def test_the_other_half_of_a_16_bit_load(features, mark):
    read = "$vgpr3_lo16 = V_MOV_B16_t16_e64 0, $vgpr2_hi16, 0, implicit $exec"
    cpu = f"gfx1100 -mattr=+real-true16{features}"
    check_waits(late(cpu, load("2_lo16", "GLOBAL_LOAD_SHORT_D16_t16"), read + mark, END))


def test_a_callable_function_drains_on_entry_and_return():
    callable_ir = "define void @f() { ret void }"
    check_waits(late("gfx1100", use(2) + X, use(3), STORE, RETURN, ir=callable_ir))
    check_waits(late("gfx1100", "S_WAITCNT 0", load(2), RETURN + X, ir=callable_ir))
    check_waits(late("gfx1100", use(2) + X, END, fields="machineFunctionInfo: {isEntryFunction: false}"))
    check_waits(late("gfx1100", use(2), END, ir=callable_ir))
    check_waits(late("gfx1100", use(2), END, ir="define amdgpu_ps void @f() { ret void }"))


FIXES = {
    "the weakest wait": (
        "gfx900",
        [load(2), load(3), use(2) + X],
        [load(2), load(3), "S_WAITCNT 3953", use(2)],
    ),
    "tightened, as spelt": (
        "gfx900",
        [load(2), LGKM0 + " ; LDS", use(2) + X],
        [load(2), "S_WAITCNT .Vmcnt_0_Lgkmcnt_0 ; LDS", use(2)],
    ),
    "one finding mends all that it explains": (
        "gfx1200",
        [load(2), load(3), use(2) + X, use(2), use(3)],
        [load(2), load(3), "S_WAIT_LOADCNT 1", use(2), use(2), "S_WAIT_LOADCNT 0", use(3)],
    ),
    "above the terminators": (
        "gfx900",
        [SCALAR_LOAD, "$sgpr6 = S_MOV_B32_term 0", "$sgpr7 = S_MOV_B32_term $sgpr4" + X],
        [SCALAR_LOAD, "S_WAITCNT 49279", "$sgpr6 = S_MOV_B32_term 0", "$sgpr7 = S_MOV_B32_term $sgpr4"],
    ),
    "above the S_NOP that freeing VGPRs needs": (
        "gfx1200",
        [SPILL, STORE, "S_NOP 0", DEALLOC + X],
        [SPILL, STORE, "S_WAIT_STORECNT 1", "S_NOP 0", DEALLOC],
    ),
    "above a hard clause": (
        "gfx1200",
        [load(2), "BUNDLE {", "S_CLAUSE 1", load(3), load(2) + X, "}"],
        [load(2), "S_WAIT_LOADCNT 0", "BUNDLE {", "S_CLAUSE 1", load(3), load(2), "}"],
    ),
    "the largest count that waits": (
        "gfx1200",
        [lds_load(2), *[LDS_STORE] * 70, use(2) + X],
        [lds_load(2), *[LDS_STORE] * 70, "S_WAIT_DSCNT 62", use(2)],
    ),
}


@pytest.mark.parametrize("name", FIXES)
def test_fix(name):
    cpu, before, after = FIXES[name]
    check_fix(late(cpu, *before, END), late(cpu, *after, END))


def test_the_finding_names_the_load_and_the_lax_wait():
    (found,) = check(late("gfx900", load(2), load(3), VM1, use(3) + X, END))
    assert found.message.startswith("`$vgpr3` is read while its load is in flight")
    assert [note.message for note in found.related] == [
        "this load may not have finished",
        "vmcnt(1) is too lax",
    ]


@pytest.mark.parametrize(
    ("flag", "severities"),
    [("-run-pass=post-RA-hazard-rec", ["hint"]), ("-start-before=si-insert-waitcnts", [])],
)
def test_a_test_may_leave_waits_out(flag, severities):
    found = document(mir("\n".join([load(2), use(2), END]), f"-mcpu=gfx900 {flag}")).diagnostics()
    assert [each.severity for each in found] == severities


def test_what_cannot_be_read_may_have_waited():
    for line in ("S_WAIT_FOR_ALL 0", "S_WAITCNT (", "S_WAITCNT"):
        found = document(late("gfx900", load(2), line, use(2), END)).diagnostics()
        assert not {each.code for each in found} & {"missing-wait", "internal-error"}


FENCE, BARRIER = 'fence syncscope("workgroup") release', "call void @llvm.amdgcn.s.barrier()"


@pytest.mark.parametrize(
    ("cpu", "pending", "above", "mark"),
    [
        ("gfx942", LDS_STORE, FENCE, X),
        ("gfx942", LDS_FILL, FENCE, X),
        ("gfx942", STORE, FENCE, ""),
        ("gfx1030", STORE, FENCE, X),
        ("gfx1030 -mattr=+cumode", STORE, FENCE, ""),
        ("gfx1030", STORE, FENCE + ", !mmra !0", ""),
        ("gfx1030", LDS_STORE, FENCE + ", !mmra !0", X),
        ("gfx1030", LDS_STORE, FENCE.replace("release", "acquire"), ""),
        ("gfx1030", LDS_STORE, FENCE.replace("workgroup", "wavefront"), ""),
        ("gfx1030", LDS_STORE, FENCE + "\n  store i32 0, ptr addrspace(3) %p", ""),
    ],
)
def test_a_barrier_takes_its_fence_from_the_ir(cpu, pending, above, mark):
    module = "\n".join(
        [
            f"define amdgpu_cs void @f(ptr addrspace(3) %p) {{\n  {above}\n  {BARRIER}\n  ret void\n}}",
            "declare void @llvm.amdgcn.s.barrier()",
            '!0 = !{!"amdgpu-synchronize-as", !"local"}',
        ]
    )
    check_waits(late(cpu, pending, "S_BARRIER" + mark, END, ir=module))


def test_each_barrier_has_its_own_fence():
    module = f"""
        define amdgpu_cs void @f() {{
          br label %loop
        loop:
          {BARRIER}
          {FENCE}
          {BARRIER}
          ret void
        }}
        declare void @llvm.amdgcn.s.barrier()"""
    check_waits(late("gfx942", "bb.1.loop:", LDS_STORE, "S_BARRIER", "S_BARRIER" + X, END, ir=module))


@pytest.mark.parametrize(("above", "mark"), [("fence release", X), ("fence acquire", "")])
def test_a_relaxed_atomic_takes_its_fence_from_the_ir(above, mark):
    module = f"""
        define amdgpu_cs void @f(ptr addrspace(1) %flag) {{
          {above}
          br label %signal
        signal:
          store atomic i32 1, ptr addrspace(1) %flag monotonic, align 4
          ret void
        }}"""
    signal = STORE + " :: (store monotonic (s32) into %ir.flag, addrspace 1)"
    check_waits(late("gfx1030", STORE, signal + mark, END, ir=module))


@pytest.mark.parametrize(("later", "marker"), [(6, X), (7, "")])
def test_expcnt_holds_only_seven_operations(later, marker):
    store = "BUFFER_STORE_DWORD_OFFSET $vgpr{}, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec"
    body = [
        store.format(1),
        *[store.format(2)] * later,
        f"$vgpr1 = V_MOV_B32_e32 0, implicit $exec{marker}",
        END,
    ]
    check(mir("\n".join(body), "-mcpu=tahiti -start-after=si-insert-waitcnts"))


def test_a_write_of_exec_reads_no_vgpr():
    body = [load(2), "$exec = S_NOT_B64 $exec, implicit-def dead $scc, implicit $vgpr2", END]
    check(mir("\n".join(body), "-mcpu=gfx900 -start-after=si-insert-waitcnts"))


@pytest.mark.parametrize(
    "lines",
    [
        (load(2), write(0) + X),
        (STORE, write(9) + X),
        (STORE, "$exec_lo = S_MOV_B32 $sgpr9" + X),
        (SCALAR_LOAD, "S_WAIT_XCNT 1", "$sgpr0 = S_MOV_B32 0" + X),
        (load(2), STORE, "S_WAIT_XCNT 1", write(9) + X),
        (STORE, load(2), "S_WAIT_XCNT 1", write(9)),
        (load(2), "S_WAIT_LOADCNT 0", write(0)),
        (SCALAR_LOAD, "S_WAIT_KMCNT 0", "$sgpr0 = S_MOV_B32 0"),
        (STORE, SCALAR_LOAD, write(9)),
        (STORE, load(9)),
        (STORE, "bb.1:", write(9) + X),
        (STORE, "S_BRANCH %bb.1", "bb.1:", write(9)),
    ],
)
def test_gfx1250_may_replay_an_access_until_its_address_is_translated(lines):
    check_waits(late("gfx1250", *lines, END))
    check_waits(late("gfx1200", *(line.removesuffix(X) for line in lines if "XCNT" not in line), END))


def test_waits_for_no_more_translations_than_it_must():
    after = late("gfx1250", STORE, load(2), "S_WAIT_XCNT 1", write(9), END)
    check_fix(late("gfx1250", STORE, load(2), write(9) + X, END), after)


def test_a_store_that_does_not_describe_itself_may_be_the_release():
    write_back = "BUFFER_WBL2 16, implicit $exec"
    check_waits(late("gfx942", write_back, STORE + X, END))
    check_waits(late("gfx942", write_back, VM0, STORE, END))
    check_waits(late("gfx942", write_back, f"{STORE} :: (store (s32), addrspace 1)", END))


def test_a_branch_on_undefined_vcc_minds_no_scalar_load():
    for vcc, marker in ("$vcc", X), ("undef $vcc", ""):
        check_waits(
            late("tahiti", SCALAR_LOAD, f"S_CBRANCH_VCCZ %bb.1, implicit {vcc}{marker}", "bb.1:", END)
        )


def test_a_return_need_not_wait_for_the_nops_that_cull_sgpr_hazards():
    flags = "-mcpu=gfx1200 -start-after=amdgpu-wait-sgpr-hazards"
    check(mir(f"DS_NOP implicit $m0, implicit $exec\n{RETURN}", flags))


def test_the_fix_puts_no_wait_between_the_pc_and_an_offset_from_it():
    load, get = "$sgpr4 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0", "$sgpr2_sgpr3 = S_GETPC_B64"
    add = "$sgpr4 = S_ADD_U32 $sgpr2, target-flags(amdgpu-rel32-lo) @f + 4, implicit-def $scc"
    flags = "-mcpu=gfx900 -start-after=si-insert-waitcnts"
    check_fix(
        mir(f"{load}\n{get}\n{add} ; expect: missing-wait", flags),
        mir(f"{load}\nS_WAITCNT 49279\n{get}\n{add}", flags),
    )


@pytest.mark.parametrize(("count", "marker"), [(1, ""), (2, X)])
def test_an_ordered_count_may_leave_later_lds_operations_in_flight(count, marker):
    body = f"""
        DS_ADD_U32 $vgpr4, $vgpr5, 0, -1, implicit $m0, implicit $exec
        {LDS_STORE}
        S_WAITCNT .Lgkmcnt_{count}
        $vgpr6 = DS_ORDERED_COUNT $vgpr7, 4, implicit $m0, implicit $exec{marker}
        {LGKM0}
        {END}
    """
    check(mir(body, "-mcpu=gfx1100 -start-after=si-insert-waitcnts"))


EXPERT, NORMAL = (f"S_SETREG_IMM32_B32 {mode}, 2074, implicit-def $mode, implicit $mode" for mode in (2, 0))
COPY_TO_LDS = (
    "GLOBAL_LOAD_ASYNC_TO_LDS_B32 $vgpr8, $vgpr4_vgpr5, 0, 0, implicit-def $asynccnt, implicit $exec, "
    "implicit $asynccnt"
)
RECIPROCAL = "$vgpr3 = V_RCP_F32_e32 $vgpr4, implicit $mode, implicit $exec"
NARROWING = "$vgpr3 = V_CVT_F32_F64_e32 $vgpr4_vgpr5, implicit $mode, implicit $exec"
VALU0, VALU1, SOURCES0 = (f"S_WAITCNT_DEPCTR .{counts}" for counts in ("VaVdst_0", "VaVdst_1", "VmVsrc_0"))
EXPERT_CASES = {
    "a VALU's result goes to memory": (write(9), LDS_STORE + X),
    "or to a VALU": (write(9), use(9)),
    "VALUs finish in order": (write(9), write(3), VALU1, LDS_STORE),
    "but not with transcendentals": (write(9), RECIPROCAL, VALU1, LDS_STORE + X),
    "nor with doubles": (write(9), NARROWING, VALU1, LDS_STORE + X),
    "a load overwrites a VALU's source": (use(2), lds_load(2) + X),
    "a store's source is overwritten": (LDS_STORE, write(9) + X),
    "after it has been read": (LDS_STORE, SOURCES0, write(9)),
    "after the store has finished": (LDS_STORE, "S_WAIT_DSCNT 0", write(9)),
    "another counter is no help": (COPY_TO_LDS, LDS_STORE, "S_WAIT_DSCNT 0", write(8) + X),
    "its own is": (COPY_TO_LDS, "S_WAIT_ASYNCCNT 0, implicit-def $asynccnt, implicit $asynccnt", write(8)),
    "around a loop": (
        "bb.1:",
        write(9) + X,
        VALU0,
        LDS_STORE,
        "S_CBRANCH_SCC1 %bb.1, implicit $scc",
        "bb.2:",
    ),
    "the mode is turned off": (LDS_STORE, NORMAL, write(9), LDS_STORE),
}


@pytest.mark.parametrize("name", EXPERT_CASES)
def test_expert_scheduling_mode(name):
    check_waits(late("gfx1250", EXPERT, *EXPERT_CASES[name], END))
    check_waits(late("gfx1250", *(line.removesuffix(X) for line in EXPERT_CASES[name]), END))


def test_the_fix_in_expert_mode_leaves_later_valus_running():
    before, after = [LDS_STORE + X], ["S_WAITCNT_DEPCTR 8095", LDS_STORE]
    check_fix(*(late("gfx1200", EXPERT, write(9), write(3), *lines, END) for lines in (before, after)))


@pytest.mark.parametrize(("is_async", "marker"), [(0, X), (1, "")])
def test_the_program_itself_waits_for_an_asynchronous_load_into_lds(is_async, marker):
    fill = f"GLOBAL_LOAD_LDS_DWORD $vgpr0_vgpr1, 0, 0, {is_async}, implicit $m0, implicit $exec"
    found = document(late("gfx950", fill, lds_load(2) + marker, END)).diagnostics()
    assert [each.code for each in found if each.code in ("missing-wait", "not-checked")] == [
        "not-checked" if is_async else "missing-wait"
    ]


def test_a_macro_that_may_wait_is_not_passed_over_in_silence():
    (found,) = document(late("gfx900", load(2), asm("drain_all"), use(2), END)).diagnostics()
    assert (found.code, found.span.line) == ("not-checked", 6)


TWINS = {
    "an export": ("gfx900", export(0), "exp mrt0 v2, off, off, off", write(2), "v_mov_b32 v2, 0"),
    "a flat load": ("gfx900", flat_load(2), "flat_load_dword v2, v[0:1]", use(2), "v_mov_b32 v20, v2"),
    "GDS": ("gfx900", lds_load(2, gds=1), "ds_read_b32 v2, v0 gds", write(0), "v_mov_b32 v0, 0"),
    "a translation": ("gfx1250", STORE, "global_store_b32 v[0:1], v9, off", write(9), "v_mov_b32 v9, 0"),
    "a message": (
        "gfx1100",
        *("$sgpr4 = S_SENDMSG_RTN_B32 128", "s_sendmsg_rtn_b32 s4, sendmsg(MSG_RTN_GET_DOORBELL)"),
        *("$sgpr5 = S_MOV_B32 $sgpr4", "s_mov_b32 s5, s4"),
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_assembly_and_mir_need_the_same_wait(name):
    cpu, first, first_text, second, second_text = TWINS[name]
    forms = [(one, other + X) for one in (first, asm(first_text)) for other in (second, asm(second_text))]
    forms.append((asm(rf"{first_text}\0A{second_text}") + X,))
    messages = [check_waits(late(cpu, *lines, END))[0].message for lines in forms]
    assert len({message.replace(" in inline assembly", "") for message in messages}) == 1


def test_a_load_into_lds_binds_accesses_on_its_own_side_of_inline_assembly():
    fill, read = "global_load_lds_dword v[0:1], off", "ds_read_b32 v2, v0"
    check_waits(late("gfx942", asm(rf"{fill}\0A{read}") + X, END))
    check_waits(late("gfx942", asm(fill), lds_load(2), END))
    check_waits(late("gfx942", LDS_FILL, asm(read), END))
