"""From rows at any stage of a pipe to terms, by one recipe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from callclass.arrays import Ints, numbered, pick
from callclass.features.notation import read_features, write_features
from callclass.features.term_classes import TermClasses
from callclass.features.terms import Terms
from callclass.stored import Arrays, Stored, nested, string_array
from callclass.text.preprocessor import Preprocessor
from callclass.text.recipe import Recipe
from callclass.text.tokeniser import split_tokens, tokenise
from callclass.text.tokens import Tokens

Stage: TypeAlias = Literal["text", "tokens", "features"]
STAGES: tuple[Stage, ...] = ("text", "tokens", "features")
_READERS: dict[Stage, Callable[[list[str]], Tokens | Terms]] = {
    "text": tokenise,
    "tokens": split_tokens,
    "features": read_features,
}


@dataclass
class Utterances:
    """The most advanced column that the rows have, and their texts if those are known."""

    stage: Stage
    values: list[str]
    texts: list[str] | None
    _parsed: Tokens | Terms | None = None

    def __len__(self) -> int:
        return len(self.values)

    @staticmethod
    def of(texts: list[str]) -> "Utterances":
        return Utterances("text", texts, texts)

    def parsed(self) -> Tokens | Terms:
        """The values, cut up. That is done once, and `take` carries it along."""
        if self._parsed is None:
            self._parsed = _READERS[self.stage](self.values)
        return self._parsed

    def take(self, rows: Ints) -> "Utterances":
        values = pick(self.values, rows)
        texts = values if self.stage == "text" else self.texts and pick(self.texts, rows)
        parsed = None if self._parsed is None else self._parsed.take(rows)
        return Utterances(self.stage, values, texts, parsed)

    def distinct(self) -> "tuple[Utterances, Ints]":
        """The distinct rows, and each row's index among them."""
        if self.stage == "text" or self.texts is None:
            values, numbers = numbered(self.values)
            return Utterances(self.stage, values, self.texts and values), numbers
        pairs, numbers = numbered(list(zip(self.values, self.texts, strict=True)))
        return Utterances(self.stage, [v for v, _ in pairs], [t for _, t in pairs]), numbers


@dataclass(frozen=True)
class Extractor:
    """A recipe, with the contents of the files that it names."""

    preprocessor: Preprocessor
    term_classes: TermClasses | None = None

    @property
    def recipe(self) -> Recipe:
        return self.preprocessor.recipe

    def tokens(self, utterances: Utterances) -> Tokens:
        """Features have lost the words' order, so the text stands in for them if it is there."""
        if utterances.stage == "features" and utterances.texts is not None:
            return self.preprocessor.tokens(utterances.texts)
        parsed = utterances.parsed()
        if isinstance(parsed, Terms):
            return Tokens(parsed.words, parsed.grams[0].ids[0], parsed.grams[0].offsets)
        return self.preprocessor.refine(parsed) if utterances.stage == "text" else parsed

    def terms(self, utterances: Utterances, *, extras: bool = True) -> Terms:
        parsed = utterances.parsed()
        if isinstance(parsed, Terms):
            return parsed if extras else parsed.without_extras(self.recipe.ngrams or 1)
        tokens = self.tokens(utterances)
        if self.term_classes:
            return self.term_classes.terms(tokens)
        terms = Terms.of(tokens, self.recipe.ngrams or 1, extras=extras)
        return terms.binary() if self.recipe.binary else terms

    def spelt(self, utterances: Utterances, stage: Stage) -> list[str]:
        """The column that a stage would write. It must not be an earlier one than the rows'."""
        if stage == utterances.stage:
            return utterances.values
        if stage == "tokens":
            return self.tokens(utterances).strings()
        return write_features(self.terms(utterances))

    def joined(self, parts: Sequence[Utterances]) -> Utterances:
        """All the rows, brought to the most advanced stage among them."""
        stage = max((part.stage for part in parts), key=STAGES.index)
        values = [value for part in parts for value in self.spelt(part, stage)]
        if any(part.texts is None for part in parts):
            return Utterances(stage, values, None)
        return Utterances(stage, values, [text for part in parts for text in part.texts or []])

    def arrays(self) -> Arrays:
        return {
            "stop_words": string_array(sorted(self.preprocessor.stop_words)),
            **nested("term_classes", self.term_classes.arrays() if self.term_classes else {}),
        }

    @staticmethod
    def restore(stored: Stored, recipe: Recipe) -> "Extractor":
        classes = TermClasses.restore(stored.part("term_classes")) if recipe.term_classes else None
        return Extractor(Preprocessor(recipe, frozenset(stored.strings("stop_words"))), classes)
