"""Label arrays to tables."""
