"""Faults that show when a function runs by itself. A rule's `by_running` names one of these modules.

Its `check` takes a `Program`, and yields pairs of a code and a `Finding` or `not_checked`, placed in that
function. It may raise `UnsupportedError` after what it has found.
"""
