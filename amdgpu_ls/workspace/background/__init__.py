"""Runs LLVM's jobs on a document, and keeps their results until they are dirty."""
