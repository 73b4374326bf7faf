"""One module per feature. Each has `register(server)`."""
