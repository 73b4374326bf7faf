"""Finds LLVM's programs and runs them."""
