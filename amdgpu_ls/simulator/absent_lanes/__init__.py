"""Finds the reads of a lane that never computed the value, for `undefined-lane`.

A first run collects suspects. Further runs give those reads other junk, to see whether anything shows it.
"""
