"""One module per value of `--format`. Each has `write(reports)`."""
