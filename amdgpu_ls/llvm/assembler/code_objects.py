"""Has llvm-objdump list a code object: alone, in a bundle from clang, or inside a host's library."""

import re
import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from amdgpu_ls.llvm.assembler.tools import UnavailableError, llvm_with, run_tool
from amdgpu_ls.llvm.programs.failures import failure_of
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.text.encoding import from_bytes

_ELF, _BUNDLE, _COMPRESSED = b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_AMDGPU_MACHINE = b"\xe0\x00"
_ENTRY = struct.Struct("<QQQ")
_MOST_ENTRIES = 256
_TARGET_ID = re.compile(
    rb"amd(?:gcn|gpu[\w.]*)-amd-amdhsa-\w*-(gfx[\da-z]+(?:(?:-\d)?-generic)?(?::[a-z]+[-+])*)"
)
_FLAGS = re.compile(r"^ *Flags: +0x\w+, (gfx[-\w]+)(.*)", re.MULTILINE)
_SYMBOL = re.compile(r"^[\da-f]{16} .{6}([FO]) \S+\t[\da-f]{16} (?:\.\w+ )?([\w.$]+)$", re.MULTILINE)
_DESCRIPTOR = re.compile(r"^\.amdhsa_kernel .*\n(?:\t.*\n)*\.end_amdhsa_kernel$", re.MULTILINE)
_METADATA = re.compile(r"^amdhsa\.kernels:\n(?: .*\n)*", re.MULTILINE)
_FUNCTION = re.compile(r"^(?=[\da-f]{16} <)", re.MULTILINE)
_WAVE64 = "+wavefrontsize64"
_SYMBOLS_AT_ONCE = 40


class _Entry(NamedTuple):
    target_id: str
    """Such as `gfx90a:xnack-`. Empty if only its header says."""
    data: bytes


def is_binary(data: bytes) -> bool:
    return data.startswith((_ELF, _BUNDLE)) or (data.startswith(_COMPRESSED) and b"\0" in data[:8])


def has_device_code(data: bytes) -> bool:
    return data.startswith(_COMPRESSED) or _is_code_object(data) or any(_bundled(data))


def listing_of(data: bytes, choice: str, cpu: str, features: str) -> str:
    """Its lines are those of `llvm-objdump -d`, and then come the directives that describe its kernels.

    `cpu` and `features` choose among the targets of a bundle. Raises `UnavailableError`.
    """
    if data.startswith(_COMPRESSED):
        raise UnavailableError("it is a compressed bundle; unpack it with clang-offload-bundler")
    entries = [_Entry("", data)] if _is_code_object(data) else _chosen(list(_bundled(data)), cpu, features)
    llvm = llvm_with("llvm-objdump", choice)
    parts = [_disassembled(llvm, each, features) for each in entries]
    kernels = "".join(listed.partition("\n")[2] for _, listed in parts)
    metadata = f".amdgpu_metadata\namdhsa.kernels:\n{kernels}.end_amdgpu_metadata\n" if kernels else ""
    return "".join(text for text, _ in parts) + metadata


def _is_code_object(data: bytes) -> bool:
    return data.startswith(_ELF) and data[18:20] == _AMDGPU_MACHINE


def _bundled(data: bytes) -> Iterator[_Entry]:
    """A bundle lists the offset, size and target of each of its parts."""
    for bundle in re.finditer(_BUNDLE, data):
        count, at = int.from_bytes(data[bundle.end() : bundle.end() + 8], "little"), bundle.end() + 8
        for _ in range(count if count <= _MOST_ENTRIES else 0):
            if at + _ENTRY.size > len(data):
                break
            offset, size, length = _ENTRY.unpack_from(data, at)
            start, name = (
                bundle.start() + offset,
                data[at + _ENTRY.size : at + _ENTRY.size + min(length, 200)],
            )
            at += _ENTRY.size + length
            if (target := _TARGET_ID.search(name)) and _is_code_object(data[start : start + 20]):
                yield _Entry(target[1].decode(), data[start : start + size])


def _chosen(entries: list[_Entry], cpu: str, features: str) -> list[_Entry]:
    targets = list(dict.fromkeys(each.target_id for each in entries))
    fitting = [each for each in targets if each.partition(":")[0] == cpu or not cpu]
    if not fitting or len({each.partition(":")[0] for each in fitting}) > 1:
        raise UnavailableError(f"it has code for {', '.join(targets[:20])}; choose one with --mcpu")
    wanted = [f":{each[1:]}{each[:1]}" for each in features.split(",") if each]
    best = max(fitting, key=lambda target: sum(each in target for each in wanted))
    return [each for each in entries if each.target_id == best]


def _disassembled(llvm: Llvm, entry: _Entry, features: str) -> tuple[str, str]:
    """And its `amdhsa.kernels`."""

    def output(tool: str, *flags: str) -> str:
        return (
            run_tool(llvm, tool, [*flags, "-"], from_bytes(entry.data)).stdout if llvm.program(tool) else ""
        )

    code = run_tool(llvm, "llvm-objdump", ["-d", "-"], from_bytes(entry.data))
    if not code.ok:
        raise UnavailableError(
            f"{failure_of(llvm, code).message}; if it is whole, choose a newer LLVM with --llvm"
        )
    symbols, notes = _SYMBOL.findall(output("llvm-objdump", "-t")), output("llvm-readelf", "-h", "-n")
    lines = [f".type {name},@function" for kind, name in symbols if kind == "F"]
    kernels = [name for _, name in symbols if name.endswith(".kd")]
    descriptors = []
    for first in range(0, len(kernels), _SYMBOLS_AT_ONCE):
        names = ",".join(kernels[first : first + _SYMBOLS_AT_ONCE])
        descriptors += _DESCRIPTOR.findall(output("llvm-objdump", "-D", f"--disassemble-symbols={names}"))
    lines, listing = lines + descriptors, code.stdout
    is_wide = {each.split()[1]: "wavefront_size32 0" in each for each in descriptors}
    others_are_wide = all(is_wide.values()) if is_wide else _WAVE64 in features
    if others_are_wide or any(is_wide.values()):
        wide = output("llvm-objdump", "-d", f"--mattr={_WAVE64}")
        listing = _in_own_wave_sizes(listing, wide, is_wide, others_are_wide)
    if target := entry.target_id or _target_id(notes, entry.data):
        lines.append(f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"')
    metadata = _METADATA.search(notes)
    return listing + "\n".join([*lines, ""]), metadata[0] if metadata else ""


def _in_own_wave_sizes(narrow: str, wide: str, is_wide: Mapping[str, bool], is_wide_so_far: bool) -> str:
    """From GFX10 on, llvm-objdump spells all lane masks for wave32 unless told otherwise."""
    by_size, chosen = [_FUNCTION.split(each) for each in (narrow, wide)], []
    if len(by_size[0]) != len(by_size[1]):
        return narrow
    for spellings in zip(*by_size, strict=True):
        name = spellings[0].partition(">")[0].partition("<")[2]
        is_wide_so_far = is_wide.get(name, is_wide_so_far)
        chosen.append(spellings[is_wide_so_far])
    return "".join(chosen)


def _target_id(notes: str, data: bytes) -> str:
    """By its header. Without llvm-readelf, by its metadata."""
    if flags := _FLAGS.search(notes):
        return flags[1] + "".join(f":{each}" for each in flags[2].split(", ") if each.endswith(("+", "-")))
    return stated[1].decode() if (stated := _TARGET_ID.search(data)) else ""
