"""Runs LLVM's parsers and verifiers, and places their errors."""
