"""Transformations, as text edits that leave every other line alone."""
