"""Prepares the text that LLVM is given."""
