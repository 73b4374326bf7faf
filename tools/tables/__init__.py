"""Generates `amdgpu_ls/isa/tables` from LLVM's libraries and headers."""
