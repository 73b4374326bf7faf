"""Chooses what a function is run on. Inputs decide what is found, and one file always gets the same."""
