"""From the text options to a recipe, with the content of the files that they name."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from callclass.classifiers.parameters import Parameter
from callclass.core.arrays import numbered
from callclass.core.errors import CallclassError, UsageError
from callclass.core.files import read_text
from callclass.core.limits import MAX_NGRAMS
from callclass.core.storing import arrays_of
from callclass.records.fields import Field
from callclass.records.source import Source
from callclass.records.table import read_table
from callclass.records.usual_fields import NUMBER_PATTERN
from callclass.text.morphology import lemma_language, lemmatiser, stem_language
from callclass.text.recipe import TOKEN_STEPS, Recipe, WordFile, format_step
from callclass.text.stopwords import STOP_LISTS
from callclass.text.term_classes import TermClasses
from callclass.text.tokeniser import normalised, tokenise

_LARGEST_STOP_LIST = 16 << 20
_MOST_MEMBERSHIPS = 1 << 27
_NGRAMS = Parameter("`ngrams`", 1, "", low=1, high=MAX_NGRAMS)


def recipe_of(
    lemmatize: str | None = None,
    stopwords: str | None = None,
    stem: str | None = None,
    bag: bool = False,
    ngrams: int | str | None = None,
    binary: bool = False,
    term_classes: str | None = None,
) -> Recipe:
    """Each file is read once, since it may be a pipe."""
    stop_list: str | WordFile | None = stopwords
    stop_words = STOP_LISTS.get(stopwords or "", frozenset())
    if stopwords and not stop_words:
        stop_list, stop_words = _read_stop_list(stopwords)
    recipe = Recipe(
        lemmatize and lemma_language(lemmatize),
        stop_list,
        stem and stem_language(stem),
        bag,
        None if ngrams is None else int(_NGRAMS.parse(ngrams)),
        binary,
        stop_words=stop_words,
    )
    if recipe.lemmatize:
        lemmatiser(recipe.lemmatize)
    if not term_classes:
        return recipe
    of_classes = _read_term_classes(term_classes)
    # Term classes always start from a binary bag, so `binary` adds nothing.
    require_agreement(recipe, of_classes, (*TOKEN_STEPS, "ngrams"), "the term classes' recipe")
    return with_content(replace(of_classes, stop_words=stop_words))


def with_content(recipe: Recipe) -> Recipe:
    """Read the lists that a recipe names but does not hold."""
    stop_words, memberships = recipe.stop_words, recipe.memberships
    if isinstance(recipe.stopwords, WordFile) and not stop_words:
        file, stop_words = _read_stop_list(_existing(recipe.stopwords, "`stopwords`"))
        _require_unchanged(file, recipe.stopwords)
    elif isinstance(recipe.stopwords, str):
        if recipe.stopwords not in STOP_LISTS:
            raise CallclassError(f"the recipe '{recipe}' names an unknown stop list")
        stop_words = STOP_LISTS[recipe.stopwords]
    if recipe.term_classes and not memberships:
        of_classes = _read_term_classes(_existing(recipe.term_classes, "`term_classes`"))
        _require_unchanged(of_classes.term_classes, recipe.term_classes)
        memberships = of_classes.memberships
    return replace(recipe, stop_words=stop_words, memberships=memberships)


def require_agreement(
    wished: Recipe, settled: Recipe, steps: Iterable[str], what: str, fixed: Iterable[str] = ()
) -> None:
    """A step that is not wished for agrees with anything, unless it is `fixed`."""
    for step in steps:
        value = getattr(wished, step)
        if value != getattr(settled, step) and (value or step in fixed):
            wish = f"'{format_step(step, value) if value and not fixed else wished}'"
            raise UsageError(f"{wish} contradicts {what}, '{settled}'; give each option only once")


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


def _read_term_classes(path: str) -> Recipe:
    advice = "give the memberships table that cluster-terms writes"
    fields = [
        Field("term", ("term",), advice=advice),
        Field("cluster", ("cluster",), advice=advice),
        Field("membership", ("membership",), advice=advice, pattern=NUMBER_PATTERN, shape="0 to 1"),
        Field("recipe", ("recipe",), presence="optional"),
    ]
    columns = read_table(Source((path,)), fields).fields
    recipe, *others = set(map(Recipe.parse, set(columns.get("recipe", [])) - {""})) or {Recipe()}
    if not columns["term"] or others or recipe is None:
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
    file = _word_file(path, *(array.tobytes() for array in arrays_of(classes).values()))
    return replace(recipe.for_tokens(), ngrams=1, term_classes=file, memberships=classes)
