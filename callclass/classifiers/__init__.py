"""Matrices to fitted scorers, a file per algorithm. No files, no printing."""
