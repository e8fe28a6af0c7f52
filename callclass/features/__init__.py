"""Tokens to sparse matrices."""
