"""What `cluster-terms` is told. It imports no numpy, so help stays quick."""

from callclass.core.frozen import frozen

MOST_TERMS = 20_000


@frozen
class ClusterOptions:
    """The defaults did best on validation data; docs/papers.md says how to compare them."""

    method: str = "poboc"
    distance: str = "cosine"
    stop: str = "mean"
    overlap: str = "drop"
    min_count: int = 1
    max_terms: int = 5000
    max_poles: int | None = None
