"""What the user can ask of a document, as both front ends ask it."""
