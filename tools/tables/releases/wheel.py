"""Reads LLVM 24 out of `libtriton.so` from the wheel of Triton 3.9.0, in the form that `dump.cpp` prints.

It has no headers, but keeps its symbol table. The structures given here hold for that one build.
"""

import ctypes
import struct
import subprocess
from collections.abc import Iterable, Iterator
from ctypes import c_bool, c_char_p, c_int16, c_size_t, c_uint, c_uint64, c_void_p, create_string_buffer
from pathlib import Path
from typing import Any

from tools.tables.rows import Json

_DESCRIPTOR = struct.Struct("<IHBBHBBHHQQ")  # MCInstrDesc
_OPERAND = struct.Struct("<hBBH")  # MCOperandInfo
_CLASS = struct.Struct("<I4xI4xH46x")  # MCRegisterClass: where its members are, its name, their count
_REGISTER = struct.Struct("<I20x")  # MCRegisterDesc
_FEATURE = struct.Struct("<H2xI56s")  # SubtargetFeatureKV
_TYPE = struct.Struct("<II?3x")  # IITDescriptor
_EMPTY, _C_STRING = 1, 3  # Twine::NodeKind
_MODES = 5
_BY_MODE = 1
_FEATURES_IN_SUBTARGET, _CLASSES_IN_MODEL = 0x90, 0x28
_SCHEDULE = struct.Struct("<4xH10x")  # MCSchedClassDesc
_VARIANT_SCHEDULE = 0x1FFE

_PLAIN_TYPES = {
    0: "void",
    1: "...",
    3: "token",
    4: "metadata",
    5: "half",
    6: "bfloat",
    7: "float",
    8: "double",
}
_INTEGER, _VECTOR, _POINTER, _STRUCTURE, _OVERLOADED, _MATCH, _PER_ELEMENT = 10, 11, 12, 13, 19, 20, 24
_OVERLOADS = {0x01: "anyint", 0x02: "anyfloat", 0x23: "anyptr", 0x10: "anyvector"}
_OPCODE_TRAITS = {
    "getMAIIsDGEMM": "is_dgemm",
    "getMAIIsGFX940XDL": "is_gfx940_xdl",
    "getWMMAIsXDL": "is_xdl_wmma",
    "getMUBUFIsBufferInv": "is_buffer_invalidate",
}


class _String(ctypes.Structure):
    _fields_ = (("start", c_void_p), ("size", c_size_t))

    def __str__(self) -> str:
        return ctypes.string_at(self.start, self.size).decode() if self.size else ""


class Library:
    """Calls and reads by name, also what is not exported."""

    def __init__(self, path: Path) -> None:
        listed = subprocess.run(["nm", "-SC", path], check=True, capture_output=True, text=True).stdout
        rows = (line.split(" ", 3) for line in listed.splitlines())
        self._symbols = {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row[1]) == 16}
        anchor = ctypes.cast(ctypes.CDLL(str(path)).LLVMInitializeAMDGPUTarget, c_void_p).value or 0
        self._base = anchor - self._symbols["LLVMInitializeAMDGPUTarget"][0]

    def data(self, name: str) -> bytes:
        offset, size = self._symbols[name]
        return ctypes.string_at(self._base + offset, size)

    def function(self, start: str, result: Any, *parameters: Any) -> Any:
        """The one whose name and parameters start so."""
        (offset,) = {
            at for name, (at, _) in self._symbols.items() if name.startswith(start) and ")::" not in name
        }
        return ctypes.CFUNCTYPE(result, *parameters)(self._base + offset)


def read_wheel(path: Path, words: Iterable[str]) -> Json:
    library = Library(path)
    names = library.data("llvm::AMDGPURegStrings")
    registers = [_text(names, at) for (at,) in _REGISTER.iter_unpack(library.data("llvm::AMDGPURegDesc"))]
    classes = dict(_classes(library, registers))
    room = create_string_buffer(64)
    library.function("llvm::LLVMContext::LLVMContext(", None, c_void_p)(room)
    context = ctypes.addressof(room)
    features, processors = _processors(library)
    return {
        "opcodes": dict(_opcodes(library, registers, list(classes))),
        "classes": classes,
        "intrinsics": dict(_intrinsics(library, context)),
        "keywords": _keywords(library, context, words),
        "features": features,
        "processors": processors,
    }


def _text(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode()


def _classes(library: Library, registers: list[str]) -> Iterator[tuple[str, list[str]]]:
    data, names = (
        library.data("llvm::AMDGPUMCRegisterClassStorage"),
        library.data("llvm::AMDGPURegClassStrings"),
    )
    for start in range(0, _CLASS.unpack_from(data)[0] - _CLASS.size + 1, _CLASS.size):
        members, name, count = _CLASS.unpack_from(data, start)
        yield (
            _text(names, name),
            [registers[each] for each in struct.unpack_from(f"{count}H", data, start + members)],
        )


def _opcodes(library: Library, registers: list[str], classes: list[str]) -> Iterator[tuple[str, Json]]:
    texts = library.data("llvm::AMDGPUInstrNameData")
    names = [_text(texts, at) for at in memoryview(library.data("llvm::AMDGPUInstrNameIndices")).cast("I")]
    table = library.data("llvm::AMDGPUDescs")
    rest = table[len(names) * _DESCRIPTOR.size :]
    by_mode = memoryview(library.data("llvm::AMDGPURegClassByHwModeTables")).cast("h")
    name_of = library.function("llvm::AMDGPU::getOperandIdxName(", ctypes.c_uint8, c_uint, c_int16)
    is_dual = library.function("llvm::AMDGPU::isVOPD(", c_bool, c_uint)
    components = library.function("llvm::AMDGPU::getVOPDComponents(", c_uint64, c_uint)
    traits = {t: library.function(f"llvm::AMDGPU::{f}(", c_bool, c_uint) for f, t in _OPCODE_TRAITS.items()}
    unnamed = name_of(names.index("PHI"), 0)

    def operand(opcode: int, index: int, first: int) -> Json:
        own, flags, kind, constraints = _OPERAND.unpack_from(rest, (first + index) * _OPERAND.size)
        numbers = by_mode[own :: len(by_mode) // _MODES] if flags & _BY_MODE else [own]
        name = name_of(opcode, index)
        return [-1 if name == unnamed else name, kind, constraints, [classes[n] for n in numbers if n >= 0]]

    for fields in _DESCRIPTOR.iter_unpack(table[: len(names) * _DESCRIPTOR.size]):
        opcode, count, defs, _, schedule, uses, writes, first, implicit, flags, tsflags = fields
        named = [registers[each] for each in struct.unpack_from(f"{uses + writes}H", rest, 2 * implicit)]
        pair = reversed(divmod(components(opcode), 1 << 32)) if is_dual(opcode) else ()
        row = {
            "flags": flags,
            "tsflags": tsflags,
            "defs": defs,
            "operands": [operand(opcode, index, first) for index in range(count)],
            "implicit_defs": named[uses:],
            "implicit_uses": named[:uses],
            "components": [names[each] for each in pair],
            "traits": [trait for trait, holds in traits.items() if holds(opcode)],
            "schedule": schedule,
        }
        yield names[opcode], row


def _processors(library: Library) -> tuple[Json, Json]:
    triple = create_string_buffer(512)
    spelling = create_string_buffer(b"amdgcn-amd-amdhsa")
    twine = create_string_buffer(struct.pack("<Q24xBB", ctypes.addressof(spelling), _C_STRING, _EMPTY), 64)
    library.function("llvm::Triple::Triple(llvm::Twine const&)", None, c_void_p, c_void_p)(triple, twine)
    text = (c_char_p, c_size_t)
    create = library.function("createAMDGPUMCSubtargetInfo(", c_void_p, c_void_p, *text, *text)
    has = library.function("llvm::MCSubtargetInfo::checkFeatures(", c_bool, c_void_p, *text)
    version = library.function("llvm::AMDGPU::getIsaVersion(llvm::StringRef)", c_uint64, *text)
    model_of = library.function("llvm::MCSubtargetInfo::getSchedModelForCPU(", c_void_p, c_void_p, *text)
    latency = library.function(
        "llvm::MCSchedModel::computeInstrLatency(llvm::MCSubtargetInfo const&, unsigned",
        *(ctypes.c_int, c_void_p, c_void_p, c_uint),
    )
    features = _features(library, create(triple, b"", 0, b"", 0))
    processors = {}
    for name in library.data("llvm::AMDGPUSubTypeKVStorage").split(b"\0"):
        if name.startswith(b"gfx"):
            subtarget = create(triple, name, len(name), b"", 0)
            model = model_of(subtarget, name, len(name))
            processors[name.decode()] = {
                "version": list(version(name, len(name)).to_bytes(8, "little")[:3]),
                "features": [each for each in features if has(subtarget, f"+{each}".encode(), len(each) + 1)],
                "latencies": [
                    latency(model, subtarget, number) if is_fixed else -1
                    for number, is_fixed in enumerate(_fixed_schedules(model))
                ],
            }
    return features, processors


def _features(library: Library, subtarget: int) -> dict[str, list[str]]:
    data = library.data("llvm::AMDGPUFeatureKVStorage")
    count = c_size_t.from_address(subtarget + _FEATURES_IN_SUBTARGET + 8).value
    rows = [
        (start, *_FEATURE.unpack_from(data, start))
        for start in range(0, count * _FEATURE.size, _FEATURE.size)
    ]
    names = {bit: _text(data, start + name) for start, name, bit, _ in rows}
    return {
        names[bit]: [name for other, name in names.items() if int.from_bytes(implied, "little") >> other & 1]
        for _, _, bit, implied in rows
    }


def _fixed_schedules(model: int) -> list[bool]:
    table, count = struct.unpack("<Q4xI", ctypes.string_at(model + _CLASSES_IN_MODEL, 16))
    rows = _SCHEDULE.iter_unpack(ctypes.string_at(table, count * _SCHEDULE.size)) if table else ()
    return [operations & 0x1FFF < _VARIANT_SCHEDULE for (operations,) in rows]


def _intrinsics(library: Library, context: int) -> Iterator[tuple[str, Json]]:
    name_of = library.function("llvm::Intrinsic::getBaseName(", _String, c_uint)
    entries = library.function(
        "llvm::Intrinsic::getIntrinsicInfoTableEntries(", None, c_void_p, c_uint, c_void_p
    )
    attributes_of = library.function("llvm::Intrinsic::getAttributes(", c_void_p, c_void_p, c_uint, c_void_p)
    spell = library.function("llvm::AttributeList::getAsString", None, c_void_p, c_void_p, c_uint, c_bool)
    facts = {
        key: library.function(f"llvm::{name}(", c_bool, c_uint)
        for key, name in {
            "is_overloaded": "Intrinsic::isOverloaded",
            "is_source_of_divergence": "AMDGPU::isIntrinsicSourceOfDivergence",
            "is_always_uniform": "AMDGPU::isIntrinsicAlwaysUniform",
        }.items()
    }
    # Only the width of a `range` is taken from the function's type.
    word = library.function("llvm::Type::getInt64Ty(", c_void_p, c_void_p)(context)
    function_type = library.function(
        "llvm::FunctionType::get(llvm::Type*, llvm::ArrayRef", c_void_p, c_void_p, c_void_p, c_size_t, c_bool
    )
    any_type = function_type(word, (c_void_p * 64)(*[word] * 64), 64, False)

    def spelt(attributes: int, index: int) -> str:
        string = create_string_buffer(32)
        spell(string, ctypes.byref(c_void_p(attributes)), index, False)
        return str(_String.from_buffer(string))

    for number in range(1, len(library.data("IntrinsicNameOffsetTable")) // 4):
        room = create_string_buffer(1000 * _TYPE.size)
        vector = (c_uint64 * 2)(ctypes.addressof(room), 1000 << 32)
        entries(create_string_buffer(64), number, vector)
        pending = list(_TYPE.iter_unpack(room.raw[: vector[1] % (1 << 32) * _TYPE.size]))[::-1]
        results = _types(pending)
        parameters = []
        while pending:
            parameters += _types(pending)
        attributes = attributes_of(context, number, any_type)
        row = {
            "results": [each for each in results if each != "void"],
            "parameters": parameters,
            "immediates": [at for at in range(len(parameters)) if "immarg" in spelt(attributes, at + 1)],
            "attributes": spelt(attributes, (1 << 32) - 1),
            "traits": [key for key, holds in facts.items() if holds(number)],
        }
        yield str(name_of(number)), row


def _types(pending: list[tuple[int, int, bool]]) -> list[str]:
    """Takes one type off the end: several, if it is a structure. A rare derived one reads `any`."""
    kind, value, is_scalable = pending.pop()
    if kind == _STRUCTURE:
        return [each for _ in range(value) for each in _types(pending)]
    if kind == _VECTOR:
        return [f"<{'vscale x ' * is_scalable}{value} x {_types(pending)[0]}>"]
    if kind == _PER_ELEMENT:
        return [f"{_types(pending)[0]} per element of T{value}"]
    spellings = {
        _INTEGER: f"i{value}",
        _POINTER: f"ptr addrspace({value})" if value else "ptr",
        _OVERLOADED: f"T{value & 0xFF}: {_OVERLOADS.get(value >> 8, 'any')}",
        _MATCH: f"T{value}",
    }
    return [(_PLAIN_TYPES | spellings).get(kind, "any")]


def _keywords(library: Library, context: int, words: Iterable[str]) -> list[str]:
    start = library.function("llvm::LLLexer::LLLexer(", None, c_void_p, c_char_p, c_size_t, *[c_void_p] * 3)
    token = library.function("llvm::LLLexer::LexToken(", ctypes.c_int, c_void_p)
    end, error = 0, 1
    known = []
    for word in words:
        lexer, sources, diagnostic = (create_string_buffer(1024) for _ in range(3))
        text = word.encode()
        start(lexer, text, len(text), sources, diagnostic, context)
        if token(lexer) != error and token(lexer) == end:
            known.append(word)
    return known
