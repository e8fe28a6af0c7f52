"""Bytes to batches of records and back, and safe output files."""
