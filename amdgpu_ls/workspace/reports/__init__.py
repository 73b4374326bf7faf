"""What a function costs and why, for the `report` command and for lenses and hovers."""
