"""Settle the recipe from options and incoming rows, and load the files that it names."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from callclass.arrays import numbered
from callclass.errors import CallclassError, UsageError
from callclass.features.term_classes import TermClasses
from callclass.model.extractor import Extractor, Stage
from callclass.streams.fields import NUMBER_PATTERN, Field
from callclass.streams.files import read_text
from callclass.streams.source import Source
from callclass.streams.table import read_table
from callclass.text.morphology import lemma_language, lemmatiser, stem_language
from callclass.text.options import TextOptions
from callclass.text.preprocessor import Preprocessor
from callclass.text.recipe import FEATURE_STEPS, TOKEN_STEPS, Recipe, WordFile, spell_step
from callclass.text.stopwords import STOP_LISTS
from callclass.text.tokeniser import normalised, tokenise

_LARGEST_STOP_LIST = 16 << 20
_MOST_MEMBERSHIPS = 1 << 27


@dataclass(frozen=True)
class Wishes:
    """The options, with their files read: each is read once, since it may be a pipe."""

    recipe: Recipe
    stop_words: frozenset[str] | None = None
    term_classes: TermClasses | None = None

    @staticmethod
    def of(options: TextOptions) -> "Wishes":
        stopwords: str | WordFile | None = options.stopwords
        stop_words = None
        if options.stopwords and options.stopwords not in STOP_LISTS:
            stopwords, stop_words = _read_stop_list(options.stopwords)
        recipe = Recipe(
            options.lemmatize and lemma_language(options.lemmatize),
            stopwords,
            options.stem and stem_language(options.stem),
            options.bag,
            options.ngrams,
            options.binary,
        )
        if recipe.lemmatize:
            lemmatiser(recipe.lemmatize)
        if not options.term_classes:
            return Wishes(recipe, stop_words)
        classes, own = _read_term_classes(options.term_classes)
        # Term classes always start from a binary bag, so --binary adds nothing.
        _require_agreement(recipe, own, (*TOKEN_STEPS, "ngrams"), "the term classes' recipe")
        # Equal files may lie at different paths, and the one that was named is known to exist.
        own = replace(own, stopwords=stopwords or own.stopwords)
        return Wishes(own, stop_words, classes)

    def extractor(
        self, ngrams: int | None, stage: Stage = "text", incoming: Recipe | None = None
    ) -> Extractor:
        """`ngrams` is the default, and `incoming` is the recipe that brought rows to `stage`."""
        recipe = self.recipe
        if incoming:
            done = TOKEN_STEPS + (FEATURE_STEPS if stage == "features" else ())
            fixed = TOKEN_STEPS if self.term_classes else ()
            _require_agreement(recipe, incoming, done, "the recipe of the incoming rows", fixed)
            recipe = replace(recipe, **{step: getattr(incoming, step) for step in done})
        recipe = replace(recipe, ngrams=recipe.ngrams or ngrams)
        return Extractor(
            Preprocessor(recipe, self.stop_words or _named_stop_words(recipe)),
            self.term_classes or _named_term_classes(recipe),
        )


def _require_agreement(
    wished: Recipe, settled: Recipe, steps: Iterable[str], what: str, fixed: Iterable[str] = ()
) -> None:
    """A step that is not wished for agrees with anything, unless it is `fixed`."""
    for step in steps:
        value = getattr(wished, step)
        if value != getattr(settled, step) and (value or step in fixed):
            wish = f"--{spell_step(step, value)}" if value and not fixed else f"'{wished}'"
            raise UsageError(
                f"{wish} contradicts {what}, '{settled}'; give each option at its first stage"
            )


def _named_stop_words(recipe: Recipe) -> frozenset[str]:
    named = recipe.stopwords
    if isinstance(named, WordFile):
        file, words = _read_stop_list(_existing(named, "--stopwords"))
        _require_unchanged(file, named)
        return words
    if named and named not in STOP_LISTS:
        raise CallclassError(f"the recipe '{recipe}' names an unknown stop list")
    return STOP_LISTS[named] if named else frozenset()


def _named_term_classes(recipe: Recipe) -> TermClasses | None:
    if not recipe.term_classes:
        return None
    classes, own = _read_term_classes(_existing(recipe.term_classes, "--term-classes"))
    _require_unchanged(own.term_classes, recipe.term_classes)
    return classes


def _existing(file: WordFile, option: str) -> str:
    if not Path(file.path).is_file():
        raise CallclassError(f"{file.path}: the recipe needs this file; give it again as {option}")
    return file.path


def _require_unchanged(found: WordFile | None, named: WordFile) -> None:
    if found != named:
        raise CallclassError(f"{named.path}: changed since the rows were made; make them again")


def _word_file(path: str, *content: bytes) -> WordFile:
    return WordFile(
        str(Path(path).absolute()), hashlib.sha256(b"\0".join(content)).hexdigest()[:12]
    )


def _read_stop_list(path: str) -> tuple[WordFile, frozenset[str]]:
    """Words with spaces, commas or line ends between. `#` and `|` start a comment."""
    if not Path(path).exists():
        raise CallclassError(f"{path}: no such file, and not one of {', '.join(STOP_LISTS)}")
    text = re.sub("[#|].*", "", read_text(path, _LARGEST_STOP_LIST).replace("\r", "\n"))
    entries = text.replace(",", " ").replace(";", " ").split()
    # An entry that the tokeniser cuts in two must not remove each half everywhere.
    words = frozenset(entry for entry in tokenise(entries).strings() if entry and " " not in entry)
    return _word_file(path, *sorted(word.encode() for word in words)), words


def _read_term_classes(path: str) -> tuple[TermClasses, Recipe]:
    advice = "give the memberships table that cluster-terms writes"
    fields = [
        Field("term", ("term",), advice=advice),
        Field("cluster", ("cluster",), advice=advice),
        Field("membership", ("membership",), advice=advice, pattern=NUMBER_PATTERN, shape="0 to 1"),
        Field("recipe", ("recipe",), presence="optional"),
    ]
    columns = read_table(Source((path,)), fields).fields
    recipes = set(map(Recipe.parse, set(columns.get("recipe", [])) - {""})) or {Recipe()}
    if not columns["term"] or len(recipes) > 1:
        raise CallclassError(f"{path}: no term classes, or those of several runs; {advice}")
    typed, typed_rows = numbered(columns["term"])
    words, numbers = numbered(normalised(["".join(term.split()) for term in typed]))
    typed_clusters, typed_columns = numbered(columns["cluster"])
    clusters, cluster_numbers = numbered(["_".join(name.split()) for name in typed_clusters])
    if len(words) * len(clusters) > _MOST_MEMBERSHIPS:
        raise CallclassError(f"{path}: too many terms and clusters; {advice}")
    memberships = np.zeros((len(words), len(clusters)), dtype=np.float32)
    values = np.array(columns["membership"], dtype=np.float64)
    if values.max() > 1:
        raise CallclassError(f"{path}: a membership of {values.max():g} is above 1; {advice}")
    memberships[numbers[typed_rows], cluster_numbers[typed_columns]] = values
    classes = TermClasses(words, clusters, memberships)
    file = _word_file(path, *(array.tobytes() for array in classes.arrays().values()))
    return classes, replace(recipes.pop().for_tokens(), ngrams=1, term_classes=file)
