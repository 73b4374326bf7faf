"""One module per command, named after it. Each has a click `command`."""
