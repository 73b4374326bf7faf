"""Editor features as plain data, with no knowledge of LSP."""
