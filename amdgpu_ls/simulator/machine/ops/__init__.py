"""How each family of machine instructions takes its operands and acts. Adding a file here is all it takes."""
