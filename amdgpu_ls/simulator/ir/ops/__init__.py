"""What IR instructions and intrinsics do, one file per family. Adding the file is all that it takes."""
