"""Tells an error in the file from an LLVM that is too old to read it."""

import re

from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.llvm.verification.llvm_errors import Complaint, Origin

# What a parser says on meeting a word that it does not know.
_UNKNOWN_WORD = re.compile(
    r"^expected (?!.*(?:to be numbered|to have type))|unknown |unterminated attribute|does not say why"
    r"|invalid (?:field|DWARF|symbolic|intrinsic)|not a valid|undefined (?:named|register class|subregister)"
    r"|use of undefined (?:target|value '@llvm\.)"
)
# Intrinsics' signatures and opcodes' operands change from one version to the next.
_CHANGED_SIGNATURE = re.compile(r"^[Ii]ntrinsic (?:has|name|was)|Attribute .* does not apply|module flag")
_CHANGED_OPERANDS = re.compile(r"operand|register for instruction|register class|constant bus|[Ss]ubtarget")


def shows_age(complaint: Complaint, llvm: Llvm, file_is_newer: bool) -> bool:
    """Whether a newer LLVM might well accept what this one complains of."""
    if llvm.major > TABLES_VERSION or not (file_is_newer or llvm.major < TABLES_VERSION):
        return False
    if complaint.origin is Origin.IR_VERIFIER:
        return bool(_CHANGED_SIGNATURE.search(complaint.message))
    if complaint.origin is Origin.MACHINE_VERIFIER:
        return llvm.major < TABLES_VERSION and bool(
            _CHANGED_OPERANDS.search(complaint.message.split(" (")[0])
        )
    return is_about_a_word(complaint)


def is_about_a_word(complaint: Complaint) -> bool:
    return complaint.origin is Origin.PARSER and bool(_UNKNOWN_WORD.search(complaint.message))
