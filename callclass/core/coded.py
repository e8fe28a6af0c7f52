"""A column of few distinct values. Each is held, and worked on, only once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from callclass.core.frozen import frozen


@frozen
class Coded(Sequence[str]):
    values: list[str]
    codes: Any  # a numpy array: for each row, an index of `values`

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        codes = self.codes[rows]
        return Coded(self.values, codes) if isinstance(rows, slice) else self.values[codes]

    def __iter__(self) -> Iterator[str]:
        import numpy as np  # only here, since --help imports this file

        cells: list[str] = np.array(self.values, dtype=object)[self.codes].tolist()
        return iter(cells)


class Coder:
    """Gathers a column as it is read."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._codes = array("H")

    def extend(self, cells: Iterable[str]) -> None:
        codes = list(map(self._numbers.__getitem__, cells))
        if len(self._numbers) > 1 << 16 and self._codes.typecode == "H":
            self._codes = array("i", self._codes)
        self._codes.fromlist(codes)

    def finished(self) -> Coded:
        import numpy as np

        return Coded(list(self._numbers), np.asarray(self._codes))
