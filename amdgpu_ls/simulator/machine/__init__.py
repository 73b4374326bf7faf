"""Runs machine code, from instruction selection to assembly."""
