"""The named arrays of a model file back to dataclasses. Every field is checked."""

import inspect
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, is_dataclass
from types import NoneType
from typing import Any, TypeVar

import numpy as np

from callclass.core.arrays import Array, Floats, Ints, Keys, Sparse
from callclass.core.field_types import SCALARS, SINGLE_ARRAYS, FieldType, field_types, side_for
from callclass.core.frozen import frozen
from callclass.core.stored import (
    Between,
    DamageError,
    FromHolder,
    Shape,
    SharesWithFirst,
    Size,
    require,
)
from callclass.core.storing import Arrays, nested

Value = TypeVar("Value")

# Training gives nothing larger, and sums and products of such numbers cannot overflow.
_MAX_FLOAT, _MAX_SPARSE, _MAX_INT = 1e12, 1e20, 2**62
_MAX_DEPTH = 32


@frozen
class Stored:
    """The arrays under a prefix. Every method raises DamageError rather than give a bad value."""

    arrays: Mapping[str, Array]
    prefix: str = ""
    sizes: dict[str, int] = field(default_factory=dict)
    holder_fields: dict[str, object] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.arrays

    def part(self, prefix: str) -> "Stored":
        return Stored(self.arrays, f"{self.prefix}{prefix}/", self.sizes, self.holder_fields)

    def contents(self) -> Arrays:
        """Unchecked, and named without the prefix."""
        names = (name for name in self.arrays if name.startswith(self.prefix))
        return {name.removeprefix(self.prefix): self.arrays[name] for name in names}

    # With `type[Value]`, mypy would refuse an abstract class.
    def read(self, kind: Callable[..., Value], prefix: str = "") -> Value:
        """Undo `arrays_of`."""
        value: Value = (self.part(prefix) if prefix else self)._object(kind)
        return value

    def floats(self, name: str, *shape: int | None) -> Floats:
        return self._in_range(name, self._array(name, "f", shape), -_MAX_FLOAT, _MAX_FLOAT)

    def number(self, name: str, low: float, high: float) -> float:
        return float(self._in_range(name, self._array(name, "f", [1]), low, high)[0])

    def ints(self, name: str, *shape: int | None, low: int = 0, below: int = _MAX_INT) -> Ints:
        return self._in_range(name, self._array(name, "i", shape), low, below - 1)

    def keys(self, name: str, *shape: int | None) -> Keys:
        return self._array(name, "u", shape or None).astype(np.uint64, copy=False)

    def text(self, name: str) -> str:
        try:
            return self._array(name, "u", [None]).tobytes().decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            raise DamageError(f"{self.prefix}{name} is not text") from None

    def strings(self, name: str) -> list[str]:
        text = self.text(name)
        return text.split(text[-1])[:-1] if text else []

    def _inner_scope(self, arrays: Mapping[str, Array]) -> "Stored":
        """A copy, in which names can be bound without reaching what holds it."""
        return Stored(arrays, self.prefix, dict(self.sizes), dict(self.holder_fields))

    def _object(self, kind: Any) -> Any:
        require(self.prefix.count("/") < _MAX_DEPTH, "its parts are nested too deeply")
        if inspect.isabstract(kind):
            kind = _subclass(kind, self.text("kind"))
        scope, values = self._inner_scope(self.arrays), {}
        for name, types in field_types(kind).items():
            value = values[name] = scope.holder_fields[name] = scope._field(name, types)
            if callable(more_sizes := getattr(value, "sizes", None)):
                scope.sizes.update(more_sizes())
        restored = kind(**values)
        if hasattr(restored, "check"):
            restored.check()
        return restored

    def _field(self, name: str, types: list[FieldType]) -> object:
        if types[-1].kind is NoneType and f"{name}/none" in self:
            self._array(f"{name}/none", "i", [0])
            return None
        declared = side_for(types, is_single_array=name in self)
        if FromHolder in declared.marks:
            held = self.holder_fields.get(name)
            require(isinstance(held, declared.kind), f"{self.prefix}{name} is missing")
            return held
        if declared.kind is tuple:
            return tuple(self.part(name)._items(declared))
        if declared.kind is not Sparse and declared.kind not in SINGLE_ARRAYS:
            return self.part(name)._object(declared.kind)
        value = self._plain(name, declared)
        if Shape in declared.marks:
            found = getattr(value, "shape", None) or (len(value),)
            self._bind(name, declared.marks[Shape], found)
        if Size in declared.marks:
            self._bind(name, declared.marks[Size], (value,))
        return value

    def _items(self, declared: FieldType) -> Iterator[object]:
        length = int(self.ints("count", 1, below=len(self.arrays) + 1)[0])
        first: Arrays = {}
        if SharesWithFirst in declared.marks:
            # Sharing within sharing would let a small file describe a huge model.
            require(not isinstance(self.arrays, ChainMap), "its parts are nested too deeply")
            first = self.part("0").contents()
        for name in map(str, range(length)):
            shared = nested(self.prefix + name, first)
            arrays = ChainMap(self.arrays, shared) if shared else self.arrays  # type: ignore[arg-type]
            yield self._inner_scope(arrays)._field(name, declared.items)

    def _plain(self, name: str, declared: FieldType) -> Any:
        """A value that holds no fields, within its range."""
        kind = declared.kind
        if kind is str:
            return self.text(name)
        if kind in (list[str], frozenset[str]):
            return kind(self.strings(name))
        if kind == Keys:
            return self.keys(name)
        is_whole = kind in (Ints, int, bool)
        limit = _MAX_SPARSE if kind is Sparse else _MAX_FLOAT
        between = declared.marks.get(Between) or (
            Between(0, _MAX_INT) if is_whole else Between(-limit, limit)
        )
        high = self.sizes[between.high] - 1 if isinstance(between.high, str) else between.high
        if kind is Sparse:
            return self.part(name)._sparse(between.low, high)
        array = self._array(name, "i" if is_whole else "f", [1] if kind in SCALARS else None)
        self._in_range(name, array, between.low, high)
        return kind(array[0]) if kind in SCALARS else array

    def _sparse(self, low: float, high: float) -> Sparse:
        from scipy.sparse import csr_array

        columns = int(self.ints("columns", 1, below=1 << 31)[0])
        data = self._in_range("data", self._array("data", "f", [None]), low, high)
        indices = self.ints("indices", len(data), below=columns)
        indptr = self.ints("indptr", None, below=len(data) + 1)
        in_order = len(indptr) and indptr[0] == 0 and (np.diff(indptr) >= 0).all()
        require(in_order, f"{self.prefix}indptr is out of order")
        # A file's arrays are read-only, and scipy sorts in place.
        return csr_array((data, indices, indptr), shape=(len(indptr) - 1, columns), copy=True)

    def _bind(self, name: str, shape: Shape, found: Sequence[int]) -> None:
        fits = len(found) == len(shape.lengths)
        for wanted, length in zip(shape.lengths, found, strict=False):
            if isinstance(wanted, str):
                size, _, extra = wanted.partition("+")
                length -= int(extra or 0)
                fits &= self.sizes.setdefault(size, length) == length >= 0
            else:
                fits &= wanted in (None, length)
        require(fits, f"{self.prefix}{name} has the wrong shape")

    def _array(self, name: str, kind: str, shape: Sequence[int | None] | None) -> Array:
        require(name in self, f"{self.prefix}{name} is missing")
        array = self.arrays[self.prefix + name]
        require(array.dtype.kind == kind and array.ndim, f"{self.prefix}{name} has the wrong type")
        if shape is not None:
            self._bind(name, Shape(*shape), array.shape)
        return array

    def _in_range(self, name: str, array: Array, low: float, high: float) -> Array:
        in_range = not array.size or (low <= array.min().item() and array.max().item() <= high)
        require(in_range, f"{self.prefix}{name} is out of range")
        return array


def _subclass(base: Any, name: str) -> type:
    if hasattr(base, "subclass_named"):
        found = base.subclass_named(name)
    else:
        found = next((kind for kind in _subclasses(base) if kind.__name__ == name), None)
    is_storable = is_dataclass(found) and not inspect.isabstract(found)
    require(is_storable and issubclass(found, base), "a part is of an unknown kind")
    return found  # type: ignore[no-any-return]


def _subclasses(base: Any) -> Iterator[type]:
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)
