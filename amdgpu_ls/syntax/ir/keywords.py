"""The words of LLVM IR, in the groups that the grammar tells apart."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BINARY = _words("add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor")
CASTS = _words("""trunc zext sext fptrunc fpext uitofp sitofp fptoui fptosi inttoptr ptrtoint ptrtoaddr
    bitcast addrspacecast""")
OPERAND_COUNTS = {
    "fneg": 1,
    "freeze": 1,
    "resume": 1,
    "select": 3,
    "extractelement": 2,
    "insertelement": 3,
    "shufflevector": 3,
    "extractvalue": 1,
    "insertvalue": 2,
}
"""The opcodes that take nothing but typed operands, and indices."""
TERMINATORS = _words(
    "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable"
)
OPCODES = (BINARY | CASTS | TERMINATORS | set(OPERAND_COUNTS)) | _words("""icmp fcmp getelementptr phi alloca
    load store cmpxchg atomicrmw fence va_arg call landingpad catchpad cleanuppad""")
TAILS = _words("tail musttail notail")
ENTITIES = _words("define declare attributes target source_filename module uselistorder uselistorder_bb")

FLOAT_TYPES = _words("half bfloat float double fp128 x86_fp80 ppc_fp128")
TYPES = FLOAT_TYPES | _words("void ptr token x86_mmx x86_amx")
CONSTANTS = _words("true false null none undef poison zeroinitializer inf nan qnan snan")
ORDERINGS = _words("unordered monotonic acquire release acq_rel seq_cst")
PREDICATES = {
    "icmp": _words("eq ne ugt uge ult ule sgt sge slt sle"),
    "fcmp": _words("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
}
FLAGS = _words("""nuw nsw nusw exact disjoint inbounds nneg samesign fast nnan ninf nsz arcp contract afn
    reassoc volatile atomic weak sideeffect inteldialect""")
ATOMIC_OPERATIONS = _words("""xchg nand max min umax umin fmax fmin fmaximum fminimum fmaximumnum
    fminimumnum uinc_wrap udec_wrap usub_cond usub_sat""")

NUMBERED_CONVENTIONS = {
    "0": "ccc",
    "8": "fastcc",
    "76": "spir_kernel",
    "87": "amdgpu_vs",
    "88": "amdgpu_gs",
    "89": "amdgpu_ps",
    "90": "amdgpu_cs",
    "91": "amdgpu_kernel",
    "93": "amdgpu_hs",
    "95": "amdgpu_ls",
    "96": "amdgpu_es",
    "100": "amdgpu_gfx",
    "104": "amdgpu_cs_chain",
    "105": "amdgpu_cs_chain_preserve",
    "124": "amdgpu_gfx_whole_wave",
}
CONVENTIONS = frozenset(NUMBERED_CONVENTIONS.values()) | _words("""coldcc tailcc anyregcc swiftcc swifttailcc
    ghccc graalcc hhvmcc hhvm_ccc cxx_fast_tlscc cfguard_checkcc preserve_mostcc preserve_allcc
    preserve_nonecc intel_ocl_bicc win64cc x86_64_sysvcc x86_stdcallcc x86_fastcallcc x86_thiscallcc
    x86_vectorcallcc x86_regcallcc x86_intrcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc aarch64_vector_pcs
    aarch64_sve_vector_pcs aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x1
    aarch64_sme_preservemost_from_x2 msp430_intrcc avr_intrcc avr_signalcc ptx_kernel ptx_device spir_func
    m68k_rtdcc riscv_vector_cc riscv_vls_cc cheriot_compartmentcallcc cheriot_compartmentcalleecc
    cheriot_librarycallcc""")

_LINKAGE = _words("""private internal linkonce linkonce_odr weak weak_odr appending common
    available_externally extern_weak external dso_local dso_preemptable default hidden protected dllimport
    dllexport unnamed_addr local_unnamed_addr externally_initialized no_sanitize_address no_sanitize_hwaddress
    sanitize_address_dyninit any exactmatch largest nodeduplicate samesize triple datalayout""")
TYPED_ATTRIBUTES = _words("byref byval elementtype inalloca preallocated sret")
WITH_ARGUMENTS = _words("""alignstack allockind allocsize captures dead_on_return dereferenceable
    dereferenceable_or_null initializes inrange memory nofpclass range riscv_vls_cc thread_local uwtable
    vscale_range""")
_ATTRIBUTES = _words("""allocalign allocptr alwaysinline argmemonly builtin cold convergent
    coro_only_destroy_when_complete coro_elide_safe dead_on_unwind disable_sanitizer_instrumentation
    fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly inreg
    inlinehint jumptable minsize mustprogress naked nest noalias nobuiltin nocallback nocapture nocf_check
    nocreateundeforpoison nodivergencesource noduplicate noext nofree noimplicitfloat noinline nomerge
    noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind
    nonlazybind nonnull null_pointer_is_valid optforfuzzing optdebug optsize optnone presplitcoroutine
    readnone readonly returned returns_twice signext safestack sanitize_address sanitize_alloc_token
    sanitize_hwaddress sanitize_memtag sanitize_memory sanitize_numerical_stability sanitize_realtime
    sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile speculatable
    speculative_load_hardening ssp sspreq sspstrong strictfp swiftasync swifterror swiftself willreturn
    writable writeonly zeroext""")

PLAIN_WORDS = FLAGS.union(
    ATOMIC_OPERATIONS, CONVENTIONS, _LINKAGE, WITH_ARGUMENTS, _ATTRIBUTES, *PREDICATES.values()
) - {"true", "false"}
"""The known words that the grammar reads as it reads an unknown one."""

TERMINALS = {
    word: terminal
    for terminal, words in {
        "WORD": PLAIN_WORDS,
        "TYPE": TYPES,
        "CONSTANT": CONSTANTS,
        "ORDERING": ORDERINGS,
        "TYPED_ATTRIBUTE": TYPED_ATTRIBUTES,
        "NAMING": _words("section partition gc code_model"),
        "WRAPPER": _words("dso_local_equivalent no_cfi"),
        "FUNCTION_DATA": _words("prefix prologue personality"),
        "VARIABLE": _words("global constant"),
        "ALIAS": _words("alias ifunc"),
        "BINARY": BINARY,
        "CAST": CASTS,
        "COMPARE": frozenset(PREDICATES),
        "PLAIN": frozenset(OPERAND_COUNTS),
        "GEP": _words("getelementptr"),
        "TAIL": TAILS,
        "PAD": _words("catchpad cleanuppad"),
        "CLAUSE": _words("catch filter"),
        "CONSTANT_OPERATOR": _words("splat ptrauth"),
        "INCOMPLETE": _words("align addrspace syncscope vscale x cc"),
    }.items()
    for word in words
}
LITERALS = (OPCODES | ENTITIES).difference(TERMINALS) | _words("""asm blockaddress caller cleanup comdat
    distinct from label metadata opaque to type unwind within""")
"""The words that the grammar spells out."""
KEYWORDS = LITERALS.union(TERMINALS)
