"""An open file: its text, its functions and what has been found in them."""
