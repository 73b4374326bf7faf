"""Pairs of instructions that the hardware does not keep apart by itself. The pairs are in `tables/`."""
