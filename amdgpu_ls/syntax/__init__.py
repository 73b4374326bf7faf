"""Cuts a file into sections and statements, and parses them. Bad input gives errors, never exceptions."""
