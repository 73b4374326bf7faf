"""Completion in the YAML fields of a machine function."""

import re

from amdgpu_ls.ide.completion.offer import Category, Offer, Place, words
from amdgpu_ls.ide.completion.registers import classes, physical_registers
from amdgpu_ls.ide.cursor import Cursor

_FLAGS = """tracksRegLiveness legalized regBankSelected selected isSSA noPhis noVRegs failsVerification
    failedISel exposesReturnsTwice hasWinCFI hasFakeUses callsEHReturn callsUnwindInit hasEHContTarget
    hasEHScopes hasEHFunclets isOutlined debugInstrRef tracksDebugUserValues"""
_FRAME_FLAGS = """isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint adjustsStack hasCalls
    hasOpaqueSPAdjustment hasVAStart hasMustTailInVarArgFunc hasTailCall isCalleeSavedInfoValid"""
_FUNCTION_FLAGS = """isEntryFunction isChainFunction noSignedZerosFPMath memoryBound waveLimiter
    hasSpilledSGPRs hasSpilledVGPRs returnsVoid hasInitWholeWave isWholeWaveFunction"""
_MODES = """ieee dx10-clamp fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals
    fp64-fp16-output-denormals"""
_ARGUMENTS = """privateSegmentBuffer dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit
    privateSegmentSize firstKernArgPreloadReg workGroupIDX workGroupIDY workGroupIDZ workGroupInfo LDSKernelId
    privateSegmentWaveByteOffset implicitArgPtr implicitBufferPtr workItemIDX workItemIDY workItemIDZ"""
_DEBUG_INFO = "debug-info-variable debug-info-expression debug-info-location"
_OBJECT = f"id type offset size alignment stack-id callee-saved-register callee-saved-restored {_DEBUG_INFO}"
KEYS = {
    "": f"""name body machineFunctionInfo registers liveins stack fixedStack frameInfo alignment {_FLAGS}
        calleeSavedRegisters entry_values callSites debugValueSubstitutions constants jumpTable
        machineMetadataNodes calledGlobals""",
    "registers": "id class preferred-register flags",
    "liveins": "reg virtual-reg",
    "stack": f"{_OBJECT} name local-offset",
    "fixedStack": f"{_OBJECT} isImmutable isAliased",
    "frameInfo": f"""stackSize offsetAdjustment maxAlignment {_FRAME_FLAGS} stackProtector functionContext
        maxCallFrameSize cvBytesOfCalleeSavedRegisters localFrameSize savePoint restorePoint""",
    "constants": "id value alignment isTargetSpecific",
    "jumpTable": "kind entries",
    "entries": "id blocks",
    "entry_values": f"entry-value-register {_DEBUG_INFO}",
    "debugValueSubstitutions": "srcinst srcop dstinst dstop subreg",
    "machineFunctionInfo": f"""{_FUNCTION_FLAGS} scratchRSrcReg frameOffsetReg stackPtrOffsetReg argumentInfo
        mode occupancy explicitKernArgSize maxKernArgAlign ldsSize gdsSize dynLDSAlign numWaveDispatchSGPRs
        numWaveDispatchVGPRs bytesInStackArgArea psInputAddr psInputEnable maxMemoryClusterDWords
        highBitsOf32BitAddress spillPhysVGPRs wwmReservedRegs scavengeFI vgprForAGPRCopy sgprForEXECCopy
        longBranchReservedReg dynamicVGPRBlockSize scratchReservedForDynamicVGPRs numKernargPreloadSGPRs""",
    "mode": _MODES,
    "argumentInfo": _ARGUMENTS,
    **dict.fromkeys(_ARGUMENTS.split(), "reg offset mask"),
}
"""By the key above them. These are LLVM 22's for AMDGPU."""
_CHOICES = {
    **dict.fromkeys(f"{_FLAGS} {_FRAME_FLAGS} {_FUNCTION_FLAGS} {_MODES}".split(), "true false"),
    **dict.fromkeys(("isImmutable", "isAliased", "callee-saved-restored", "isTargetSpecific"), "true false"),
    "type": "default spill-slot variable-sized",
    "stack-id": "default sgpr-spill noalloc",
}
_KEY_PLACE = re.compile(r"(?:^\s*(?:-\s+)?|[{,]\s*)(?P<word>[A-Za-z][-\w]*|)$")
_VALUE_PLACE = re.compile(r"(?<![-\w])(?P<key>[-\w]+):\s+'?(?P<word>[-\w$.]*)$")
_REGISTER = re.compile(r"\$\w*$")
_KEY = re.compile(r"(?P<margin>\s*(?:-\s+)?)(?P<key>[-\w]+)\s*:")
_FLOW_KEY = re.compile(r"(?<![-\w])([-\w]+)\s*:\s*\{[^{}]*$")


def field_place(cursor: Cursor, before: str) -> Place | None:
    if "#" in before or before.startswith(("---", "...")):
        return None
    if register := _REGISTER.search(before):
        return Place(register.start(), physical_registers(cursor, ()))
    if value := _VALUE_PLACE.search(before):
        return Place(value.start("word"), _values(cursor, value["key"], is_top_level=not value.start()))
    if key := _KEY_PLACE.search(before):
        parent = _parent(cursor, before)
        taken = {
            line.partition(":")[0] for line in cursor.section.code.lines if line[0] != " " and ":" in line
        }
        names = [name for name in KEYS.get(parent, "").split() if parent or name not in taken]
        has_colon = re.match(r"[-\w]*\s*:", cursor.line_text[len(before) :])
        return Place(key.start("word"), [Offer(Category.KEY, names, text=None if has_colon else _with_colon)])
    return None


def _with_colon(key: str) -> list[str]:
    return ["body: |" if key == "body" else f"{key}: "]


def _values(cursor: Cursor, key: str, is_top_level: bool) -> list[Offer]:
    if key == "class":
        return classes(cursor, ())
    if key == "name" and is_top_level:
        return [Offer(Category.FUNCTION, [each.name for each in cursor.source.functions() if each.is_ir])]
    return [words(Category.CHOICE, _CHOICES.get(key, ""))]


def _parent(cursor: Cursor, before: str) -> str:
    """The key of the mapping or list that the cursor is in, or "" at the top level."""
    if flow := _FLOW_KEY.search(before):
        return flow[1]
    section, indent = cursor.section, len(before) - len(before.lstrip(" -"))
    for line in reversed(cursor.code_above if indent else ()):
        key = _KEY.match(section.code.lines[line])
        if key and len(key["margin"]) < indent and key["key"] in KEYS:
            return key["key"]
        if key and not key["margin"]:
            break
    return "?" if indent else ""
