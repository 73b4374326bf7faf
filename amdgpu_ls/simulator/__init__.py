"""Runs IR and machine code on many whole waves at once. Only this folder and `isa/semantics` need NumPy.

An array has a row for each wave and a column for each lane. What is the same in all lanes has one column, and
a constant has one row too. No array is changed once it is made, so copies share them.
"""
