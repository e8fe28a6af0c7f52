"""Text to tokens, by a recipe."""

from collections.abc import Sequence
from dataclasses import dataclass

from callclass.text.morphology import lemmatiser, stemmer
from callclass.text.recipe import Recipe
from callclass.text.stopwords import STOP_LISTS
from callclass.text.tokeniser import tokenise
from callclass.text.tokens import Tokens


@dataclass(frozen=True)
class Preprocessor:
    recipe: Recipe
    stop_words: frozenset[str] = frozenset()  # the content of the list that the recipe names

    def tokens(self, texts: Sequence[str]) -> Tokens:
        return self.refine(tokenise(texts))

    def refine(self, tokens: Tokens) -> Tokens:
        """Apply the steps that follow tokenising."""
        words, stop_words = tokens.words, self.stop_words
        if self.recipe.lemmatize:
            words = list(map(lemmatiser(self.recipe.lemmatize), words))
        if stop_words:
            # A listed word goes even if its lemma is not listed.
            words = [
                "" if word in stop_words or typed in stop_words else word
                for word, typed in zip(words, tokens.words, strict=True)
            ]
        if self.recipe.stem:
            words = list(map(stemmer(self.recipe.stem), words))
        tokens = tokens.renamed(words)
        return tokens.bag() if self.recipe.bag else tokens


# The first paper's bag of words: no function words, Porter stems, unique and sorted.
BAG_OF_STEMS = Preprocessor(
    Recipe(stopwords="function", stem="porter", bag=True), STOP_LISTS["function"]
)
