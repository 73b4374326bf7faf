"""Runs a file as the test that it is."""
