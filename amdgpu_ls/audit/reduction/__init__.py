"""Shrinks a file while the same code is reported and the same pass is blamed."""
