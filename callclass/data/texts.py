"""A column of texts, which is cut into words only once."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from callclass.core.arrays import Ints, filter_runs, numbered, owners, pick
from callclass.text.recipe import Recipe
from callclass.text.terms import Terms
from callclass.text.tokeniser import tokenise
from callclass.text.tokens import Tokens


@dataclass
class Texts:
    """A subclass may supply words or terms that were made elsewhere. No user need ask."""

    has_word_order: ClassVar[bool] = True

    strings: list[str]
    _words: Tokens | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.strings)

    def words(self) -> Tokens:
        """What the recipe starts from."""
        if self._words is None:
            self._words = tokenise(self.strings)
        return self._words

    def forget_words(self) -> None:
        """To save memory. Rows that are taken from now on are cut into words again."""
        self._words = None

    def words_of_strings(self) -> Tokens:
        return self.words()

    def refined(self, words: Tokens, recipe: Recipe) -> Tokens:
        """Words like these texts', after the recipe's steps that they have yet to take."""
        return recipe.tokens(words)

    def tokens(self, recipe: Recipe) -> Tokens:
        return self.refined(self.words(), recipe)

    def terms(self, recipe: Recipe) -> Terms:
        return recipe.terms(self.tokens(recipe))

    def readable(self) -> list[str]:
        """The strings, or whatever else shows what was said."""
        return self.strings

    def take(self, rows: Ints) -> Self:
        words = None if self._words is None else self._words.take(rows)
        return replace(self, strings=pick(self.strings, rows), _words=words)

    def compact(self) -> Self:
        """Without the words of the rows that `take` left out, which would cost time."""
        return replace(self, _words=self._words and self._words.compact())

    def distinct(self) -> tuple[Self, Ints]:
        """The distinct texts, and each row's index among them."""
        strings, numbers = numbered(self.strings)
        if self._words is None:
            return replace(self, strings=strings), numbers
        rows = np.empty(len(strings), dtype=np.int64)
        rows[numbers] = np.arange(len(numbers))
        return replace(self, strings=strings, _words=self._words.take(rows)), numbers

    def alike(self, strings: list[str], recipe: Recipe) -> "Texts":
        """Other texts, of a kind that can follow these."""
        return Texts(strings)

    def followed_by(self, others: Self) -> Self:
        words = None if self._words is None else Tokens.joined([self._words, others.words()])
        return replace(self, strings=self.strings + others.strings, _words=words)

    def reworded(self, rows: Ints, strings: list[str], recipe: Recipe) -> Self:
        """With something else `readable` in these rows."""
        return replace(self, strings=with_changes(self.strings, rows, strings), _words=None)

    def without_words(self, dropped: Ints) -> Self:
        """Each row less every use of one word, given as an index of `words().words`."""
        words = self.words()
        keep = words.ids != dropped[owners(words.offsets)]
        rest = Tokens(words.words, words.ids[keep], filter_runs(words.offsets, keep))
        return replace(self, strings=rest.strings(), _words=rest)


def with_changes(cells: list[str], rows: Ints, new: list[str]) -> list[str]:
    changed = np.array(cells, dtype=object)
    changed[rows] = np.array(new, dtype=object)
    return list(changed.tolist())
