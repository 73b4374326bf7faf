"""MIR: its YAML fields and the statements of a body."""
