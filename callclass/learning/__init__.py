"""Training, and the other jobs that learn from calls: data in, data out."""
