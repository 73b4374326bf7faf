"""Runs LLVM's passes and its code generator."""
