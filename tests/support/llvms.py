"""The LLVMs that tests can choose. A test of one that is not installed skips."""

import shutil
import sys
from pathlib import Path

import pytest

BUILT_24 = Path(sys.prefix, "llvm24", "bin", "llc")
"""`.ci/run` builds it there."""


def llc_of(version):
    found = shutil.which(f"llc-{version}")
    return found or (str(BUILT_24) if version == 24 and BUILT_24.exists() else None)


def needs(*versions):
    absent = [version for version in versions if version != 22 and not llc_of(version)]
    return [pytest.mark.llvm, pytest.mark.skipif(bool(absent), reason=f"needs LLVM {absent}")]


def installed(version):
    return pytest.param(llc_of(version), id=str(version), marks=needs(version))
