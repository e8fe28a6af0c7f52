"""Calls, their labels, and ways to divide them."""
