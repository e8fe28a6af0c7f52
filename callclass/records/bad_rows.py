"""What happens to a row that cannot be read: it stops the run, or is set aside."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from callclass.core.errors import CallclassError, GateError
from callclass.core.feedback import counted, note
from callclass.core.files import Sink, open_output
from callclass.records.batch import BadRow

_SHOWN = 5


class MostlyBadError(CallclassError):
    """Too little of the input was readable to trust the result."""


class BadRows:
    def __init__(self, sink: Sink | None = None) -> None:
        self._sink = sink
        self._count = 0

    @property
    def tolerated(self) -> bool:
        return self._sink is not None

    def add(self, source: str, rows: Sequence[BadRow], encoding: str | None) -> None:
        for row in rows:
            message = f"{source}:{row.line}: {row.problem}"
            if self._sink is None:
                raise CallclassError(message)
            self._count += 1
            if self._count <= _SHOWN:
                note(message)
            self._sink.write(_as_it_came(row.record + "\n", encoding))
        if self._sink and rows:
            self._sink.flush()  # a full disk must fail the run before its output is kept

    def report(self) -> None:
        if self._sink and self._count:
            note(f"set aside {counted(self._count, 'bad row')} in {self._sink.path}")


@contextmanager
def setting_aside(path: str | None) -> Iterator[BadRows]:
    """Bad rows go to `path`, which is kept even if there are so many that the run fails."""
    if path is None:
        yield BadRows()
        return
    failure: CallclassError | None = None
    with open_output(path) as sink:
        bad_rows = BadRows(sink)
        try:
            yield bad_rows
        except (MostlyBadError, GateError) as error:
            failure = error
    bad_rows.report()
    if failure:
        raise failure


def _as_it_came(record: str, encoding: str | None) -> bytes:
    # Encodings with a BOM cannot be written a row at a time, so those rows go out as UTF-8.
    has_bom = encoding is None or len("\n".encode(encoding)) > 1
    return record.encode("utf-8" if has_bom else str(encoding), "surrogateescape")
