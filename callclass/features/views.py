"""A view is one way of seeing calls. An algorithm names the views that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np

from callclass.core.arrays import Floats, Ints, Keys, Sparse
from callclass.core.frozen import frozen
from callclass.core.sparse_rows import SparseRows
from callclass.core.stored import FromHolder, ImportedFrom
from callclass.data.calls import Calls
from callclass.features.bag_keys import BAG_OF_STEMS, bag_keys
from callclass.features.vocabulary import Vocabulary
from callclass.text.terms import Terms

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder

Rows = TypeVar("Rows")


class View(ABC, Generic[Rows]):
    """`Rows` has a row for each call, and can be indexed by an array or a slice of them."""

    name: ClassVar[str]
    reads_text: ClassVar[bool] = False  # rather than terms

    @abstractmethod
    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> Rows:
        """`numbers` says where each word of the terms stands in the vocabulary."""

    def blank(self, terms: Terms, numbers: Ints) -> Rows:
        """The same for terms that no text goes with."""
        return self.transform(Calls.of([""] * len(terms)), terms, numbers)

    def with_columns(self, rows: Rows, more: SparseRows) -> Rows:
        """For the views of terms, which hand a classifier the context too."""
        return rows

    @abstractmethod
    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        """`Featuriser.sizes`, once this view is added."""


@frozen
class Features:
    """What a classifier sees of some calls: the rows of each view, as `features[CountView]`."""

    views: dict[str, Any]
    known: Floats  # the share of each call's words that the vocabulary has
    is_whole: ClassVar[bool] = True  # rather than in several `blocks`

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, view: type[View[Rows]]) -> Rows:
        rows: Rows = self.views[view.name]
        return rows

    @property
    def counts(self) -> Sparse:
        return self[CountView]

    def take(self, rows: Ints | slice) -> "Features":
        return Features(
            {name: matrix[rows] for name, matrix in self.views.items()}, self.known[rows]
        )

    def blocks(self, random: "np.random.Generator") -> "Iterator[tuple[Ints, Features]]":
        """Random shares of the rows that each fit in memory: their places, and their features."""
        yield np.arange(len(self)), self


@frozen
class CountView(View[Sparse]):
    """How often each term occurs: float32, never negative, with sorted columns and no repeats."""

    name = "counts"
    vocabulary: Annotated[Vocabulary, FromHolder]

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> Sparse:
        return self.vocabulary.counts(terms, numbers)

    def with_columns(self, rows: Sparse, more: SparseRows) -> Sparse:
        return SparseRows.side_by_side([SparseRows.of(rows), more], rows.shape[0]).tocsr()

    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        return sizes | {"terms": len(self.vocabulary)}


@frozen
class BagView(View[Keys]):
    """A hash of each text's set of stems, whatever the recipe. The empty set gives 0."""

    name, reads_text = "bags", True
    stop_words: frozenset[str] = BAG_OF_STEMS.stop_words

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> Keys:
        return bag_keys(calls, self.stop_words)

    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        return {name: size for name, size in sizes.items() if name != "bags"}  # any number fits


@frozen
class EncoderView(View[Floats]):
    """Each text's unit vector from a sentence encoder."""

    name, reads_text = "encoder", True
    encoder: Annotated["Encoder", ImportedFrom("callclass.encoder.encoder")]

    def transform(self, calls: Calls, terms: Terms, numbers: Ints) -> Floats:
        return self.encoder.encode(calls.texts)

    def blank(self, terms: Terms, numbers: Ints) -> Floats:
        return np.zeros((len(terms), self.encoder.identity.width), dtype=np.float32)

    def with_sizes(self, sizes: dict[str, int]) -> dict[str, int]:
        return sizes | {"vector": self.encoder.identity.width}
