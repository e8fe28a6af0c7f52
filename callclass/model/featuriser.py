"""From utterances to what a classifier sees, the same way in training and in prediction."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from callclass.arrays import Bools, Floats, Ints, run_sums
from callclass.classifiers.base import Dimensions
from callclass.errors import CallclassError
from callclass.features.bags import bag_keys
from callclass.features.matrices import Features
from callclass.features.subwords import Subwords
from callclass.features.terms import Terms
from callclass.features.vocabulary import Vocabulary
from callclass.model.extractor import Extractor, Utterances
from callclass.stored import Arrays, Stored, nested
from callclass.text.recipe import Recipe
from callclass.text.tokeniser import tokenise
from callclass.text.tokens import Tokens

if TYPE_CHECKING:
    from callclass.features.encoder import Encoder


@dataclass(frozen=True)
class Featuriser:
    extractor: Extractor
    reads: tuple[str, ...]  # the views that the algorithm asks for
    vocabulary: Vocabulary
    subwords: Subwords | None = None
    encoder: "Encoder | None" = None

    @property
    def reads_text(self) -> bool:
        """Whether tokens or features are not enough."""
        return "bags" in self.reads or self.encoder is not None

    def terms(self, utterances: Utterances) -> Terms:
        return terms_for(self.extractor, self.reads, utterances)

    def features(self, utterances: Utterances, terms: Terms) -> Features:
        features = self.without_text(terms)
        if "bags" in self.reads:
            features = replace(features, bags=bag_keys(raw_tokens(utterances)))
        if self.encoder:
            features = replace(features, vectors=self.encoder.encode(texts_of(utterances)))
        return features

    def without_text(self, terms: Terms) -> Features:
        """The features of these terms, with the views that need a text left blank."""
        if self.subwords:
            width = self.dimensions(0).vector
            vectors = np.zeros((len(terms), width), dtype=np.float32) if width else None
            return replace(self.subwords.features(terms, self.vocabulary), vectors=vectors)
        bags = np.zeros(len(terms), dtype=np.uint64) if "bags" in self.reads else None
        return Features(self.vocabulary.counts(terms), bags=bags)

    def known_share(self, terms: Terms) -> Floats:
        return known_share(terms, self.vocabulary.word_numbers(terms.words) >= 0)

    def dimensions(self, classes: int) -> Dimensions:
        widths = (
            self.subwords.widths(self.vocabulary) if self.subwords else (len(self.vocabulary), 0)
        )
        return Dimensions(classes, *widths, self.encoder.identity.width if self.encoder else 0)

    def arrays(self) -> Arrays:
        return {
            **self.extractor.arrays(),
            **nested("vocabulary", self.vocabulary.arrays()),
            **nested("subwords", self.subwords.arrays() if self.subwords else {}),
        }

    @staticmethod
    def restore(
        stored: Stored, recipe: Recipe, reads: tuple[str, ...], encoder: "Encoder | None"
    ) -> "Featuriser":
        vocabulary = Vocabulary.restore(stored.part("vocabulary"))
        subwords = None
        if "subwords" in reads:
            subwords = Subwords.restore(stored.part("subwords"), len(vocabulary))
        return Featuriser(Extractor.restore(stored, recipe), reads, vocabulary, subwords, encoder)


def terms_for(extractor: Extractor, reads: tuple[str, ...], utterances: Utterances) -> Terms:
    """The papers' algorithms count plain n-grams."""
    return extractor.terms(utterances, extras="subwords" in reads)


def known_share(terms: Terms, is_known: Bools) -> Floats:
    """The share of each row's words that are known: 0 if it has none. `?` is no word."""
    singles = terms.grams[0]
    kinds: Ints = is_known.astype(np.int8)
    if "?" in terms.words:
        kinds[terms.words.index("?")] = -1
    kinds = kinds.take(singles.ids[0])
    known = run_sums(singles.values * (kinds == 1), singles.offsets)
    share: Floats = known / np.maximum(
        run_sums(singles.values * (kinds >= 0), singles.offsets), 1e-9
    )
    return share


def texts_of(utterances: Utterances) -> list[str]:
    if utterances.texts is None:
        raise CallclassError("this model also reads the text; keep that column in the rows")
    return utterances.texts


def raw_tokens(utterances: Utterances) -> Tokens:
    parsed = utterances.parsed()
    if utterances.stage == "text" and isinstance(parsed, Tokens):
        return parsed
    return tokenise(texts_of(utterances))
