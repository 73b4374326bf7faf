"""Machine functions."""
