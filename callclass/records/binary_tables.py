"""Tables that are not text: Parquet, which needs an extra, and those that are refused."""

from importlib.util import find_spec

from callclass.core.errors import CallclassError
from callclass.core.process import do_without

PARQUET_SIGNATURE = b"PAR1\x15"
# The endings of their names, and how they start.
REFUSED_TABLES = {
    "Arrow": (("arrow", "feather"), b"ARROW1\0\0"),
    "Avro": (("avro",), b"Obj\x01"),
    "SQLite": (("sqlite", "sqlite3"), b"SQLite format 3\0"),
}


def refuse_binary_table(name: str, start: bytes) -> None:
    for kind, (_, signature) in REFUSED_TABLES.items():
        if start.startswith(signature):
            raise CallclassError(
                f"{name}: callclass reads no {kind}; export it as CSV, JSONL or Parquet"
            )


def require_pyarrow() -> None:
    """Before any module that imports it."""
    if not find_spec("pyarrow"):
        raise CallclassError("Parquet needs pyarrow; run pip install 'callclass[parquet]'")
    do_without("pandas")  # pyarrow would load it, only to test its arguments' types
