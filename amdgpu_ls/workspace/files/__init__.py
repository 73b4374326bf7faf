"""Files on disk: reading, saving, indexing, and working on many at once."""
