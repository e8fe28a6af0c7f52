"""From calls to what a classifier sees, the same way in training and in prediction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from callclass.core.arrays import Bools, Floats, Ints, run_sums
from callclass.core.frozen import frozen
from callclass.core.stored import require
from callclass.data.calls import Calls
from callclass.features.context import ContextView
from callclass.features.subwords import MOST_DENSE_CLASSES, SubwordView
from callclass.features.term_counts import TermCounts
from callclass.features.views import BagView, CountView, EncoderView, Features, View
from callclass.features.vocabulary import Vocabulary
from callclass.text.recipe import Recipe
from callclass.text.terms import Terms

if TYPE_CHECKING:
    from callclass.encoder.encoder import Encoder

VIEWS: dict[str, type[View[Any]]] = {
    view.name: view for view in (CountView, SubwordView, BagView, EncoderView, ContextView)
}
# The default view keeps its commonest terms within this many weights (128 MB), and its letters too.
MOST_WEIGHTS, MOST_TERMS = 1 << 25, 1 << 20


@frozen
class Featuriser:
    recipe: Recipe
    vocabulary: Vocabulary
    views: tuple[View[Any], ...]

    @staticmethod
    def fit(
        recipe: Recipe,
        view_names: Sequence[str],
        counts: TermCounts,
        sample: Terms,
        classes: int,
        selected: Ints | None = None,
        others: Sequence[View[Any]] = (),
    ) -> "Featuriser":
        """From the counts of distinct calls, a fair sample of those, and any choice of columns."""
        kept = counts if selected is None else counts.select(selected)
        view: View[Any] = CountView(kept.vocabulary)
        if SubwordView.name in view_names:
            most = most_terms(classes)
            kept = kept.commonest(most)
            # Letters would bring back what selection dropped, and term classes have no spelling.
            has_letters = selected is None and not recipe.term_classes
            view = SubwordView.fit(kept, counts, most * has_letters, sample)
        of_text: list[View[Any]] = [BagView()] if BagView.name in view_names else []
        return Featuriser(recipe, kept.vocabulary, (view, *of_text, *others))

    def transform(self, calls: Calls, terms: Terms | None = None) -> Features:
        """Give `terms` if they are made already."""
        terms = calls.terms(self.recipe) if terms is None else terms
        numbers = self.vocabulary.word_numbers(terms)
        rows = {view.name: view.transform(calls, terms, numbers) for view in self.views}
        return self._features(rows, terms, numbers)

    def transform_terms(self, terms: Terms, rest: Features | None = None) -> Features:
        """For terms that no text goes with. The other views are those of `rest`, or blank."""
        numbers, (of_terms, *others) = self.vocabulary.word_numbers(terms), self.views
        rows = {of_terms.name: of_terms.blank(terms, numbers)}
        for view in others:
            rows[view.name] = view.blank(terms, numbers) if rest is None else rest[type(view)]
        return self._features(rows, terms, numbers)

    def _features(self, rows: dict[str, Any], terms: Terms, numbers: Ints) -> Features:
        if ContextView.name in rows:
            main = self.views[0]
            rows[main.name] = main.with_columns(rows[main.name], rows[ContextView.name])
        return Features(rows, known_share(terms, self.vocabulary.were_trained(numbers)))

    def column_names(self) -> list[str]:
        names = self.vocabulary.names()
        return names + ["(context)"] * (self.sizes()["terms"] - len(names))

    @property
    def reads_text(self) -> bool:
        return any(view.reads_text for view in self.views)

    @property
    def encoder(self) -> "Encoder | None":
        return next((view.encoder for view in self.views if isinstance(view, EncoderView)), None)

    def with_encoder(self, encoder: "Encoder") -> "Featuriser":
        views = (EncoderView(encoder) if isinstance(v, EncoderView) else v for v in self.views)
        return replace(self, views=tuple(views))

    def without_encoder(self) -> "Featuriser":
        return replace(self, views=tuple(v for v in self.views if not isinstance(v, EncoderView)))

    def sizes(self) -> dict[str, int]:
        """What a stored classifier must agree with. No array fits the size of a missing view."""
        sizes = dict.fromkeys(("terms", "words", "phrases", "letters", "vector", "bags"), -1)
        for view in self.views:
            sizes = view.with_sizes(sizes)
        return sizes

    def check(self) -> None:
        of_terms = [isinstance(view, CountView | SubwordView) for view in self.views]
        require(of_terms[:1] == [True] and sum(of_terms) == 1, "its views are out of order")
        require(len({view.name for view in self.views}) == len(self.views), "a view is repeated")


def most_terms(classes: int) -> int:
    return MOST_TERMS if classes > MOST_DENSE_CLASSES else min(MOST_TERMS, MOST_WEIGHTS // classes)


def known_share(terms: Terms, is_known: Bools) -> Floats:
    """The share of each row's words that are known: 0 if it has none. `?` is not a word."""
    singles = terms.ngrams[0]
    values = singles.values
    if "?" in terms.words:
        values = values * (singles.ids[0] != terms.words.index("?"))
    known = run_sums(values * is_known.take(singles.ids[0]), singles.offsets)
    return known / np.maximum(run_sums(values, singles.offsets), 1e-9)
