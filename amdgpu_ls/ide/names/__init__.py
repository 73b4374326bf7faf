"""Finds the names in a file and what they stand for.

It scans lines and does not parse them. So a half-typed line keeps its names, and a search reads only the
lines on which the name's text occurs.
"""
