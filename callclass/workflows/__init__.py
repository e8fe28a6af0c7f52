"""Whole jobs, joined from the parts below them."""
