"""Assembly, inline or as a whole file, decoded to the same instructions as MIR."""
