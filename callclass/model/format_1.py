"""Turn a format 1 model into format 2. The constants that it relied on are frozen here."""

import re

import numpy as np

from callclass.core.arrays import Array
from callclass.core.restoring import Stored
from callclass.core.storing import Arrays, arrays_of, nested, string_array, text_array
from callclass.features.letters import Letters
from callclass.features.subwords import SubwordView
from callclass.features.vocabulary import Vocabulary
from callclass.model.container import Header, entry
from callclass.model.format_2 import vocabulary_arrays
from callclass.model.head import ceiling_for
from callclass.text.tokeniser import folded

_FUNCTION_WORDS = """a an the and or but so of to in at for from with by about as i i'm me my we our
you your it it's this that is am are was be been have has do"""
_CONSTANTS = {
    "c45": {"smoothing": [0.5]},
    "nearest": {"sharpness": [16.0]},
    "blend": {
        "vectors/bias_input": [0.2],
        "neighbours/sharpness": [30.0],
        "neighbours/scale": [20.0],
    },
}


def as_format_2(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    parameters = entry(header, "parameters", dict)
    algorithm = "blend" if header.get("encoder") else entry(header, "algorithm", str)
    base = str(parameters.get("base", algorithm))
    arrays = {
        name.replace("vocabulary/grams", "vocabulary/ngrams"): a for name, a in arrays.items()
    }
    arrays["calibration/knots"] = np.array([-1.0, 1.0, 3.0])
    arrays["calibration/mostly_known"] = np.array([0.75])
    arrays["calibration/ceiling"] = np.array([ceiling_for(Stored(arrays).ints("class_rows", None))])
    for name in "vocabulary/words", "stop_words":
        arrays[f"features/{name}"] = _refolded(Stored(arrays).strings(f"features/{name}"))
    arrays["features/bags/stop_words"] = string_array(_FUNCTION_WORDS.split())
    # It kept no lengths of texts. These are those of short queries.
    arrays |= {"search/sizes": np.array([45, 400, 0]), "search/luck": np.array([0.7])}
    scorer = "classifier"
    if algorithm == "adaboost":
        scorer = "classifier/0"
        arrays["classifier/base"] = text_array(base)
        arrays["classifier/hard"] = np.array([parameters.get("vote") == "hard"], dtype=np.int8)
    arrays |= nested(scorer, {n: np.array(v) for n, v in _CONSTANTS.get(base, {}).items()})
    if algorithm == "blend":
        arrays |= nested("features/encoder", _encoder(entry(header, "encoder", dict)))
    if base in ("subword", "blend"):
        arrays |= _with_words_scored(arrays)
    return {**header, "algorithm": algorithm, "parts": {"context_column": []}}, arrays


def _refolded(words: list[str]) -> Array:
    """Format 1 kept Arabic's vowel marks and the dot of İ, which no token has any more."""
    taken = set(words)
    for place, word in enumerate(words):
        if not word.isascii() and (plain := folded(word)) not in taken:
            words[place] = plain
            taken.add(plain)
    return string_array(words)


def _encoder(identity: Header) -> Arrays:
    location = entry(identity, "location", dict)
    texts = {name: entry(location, name, str) for name in ("name", "revision", "weights")}
    texts |= {name: entry(identity, name, str) for name in ("digest", "pooling")}
    texts |= {"tokenizer": "tokenizer.json"}
    texts |= dict.fromkeys(("others", "downloads", "graphs", "prompt"), "")
    return {
        "width": np.array([entry(identity, "width", int)]),
        "numbers": np.array([entry(identity, "token_limit", int), 1, 0, 0]),
        **{name: text_array(text) for name, text in texts.items()},
    }


def _with_words_scored(arrays: Arrays) -> Arrays:
    """Format 1 added up a known word's letters at each prediction."""
    stored = Stored(arrays)
    vocabulary = Stored(vocabulary_arrays(stored.part("features/vocabulary"))).read(Vocabulary)
    old = stored.part("features/subwords")
    keys = old.keys("gram_keys", None)
    view = SubwordView.of(
        vocabulary,
        Letters(keys, old.floats("gram_idf", len(keys) + 1), longest=5, read=32),
        old.floats("term_idf", len(vocabulary) + 1),
        old.floats("lengths", 2),
    )
    new = nested("features/subwords", {**arrays_of(view), "letters/sizes": np.array([5, 32])})
    for name in arrays:
        if match := re.fullmatch("(classifier/.*)gram_weights", name):
            weights = stored.floats(name, view.spellings.shape[1], None)
            new[match[1] + "word_weights"] = view.spellings @ weights
            new[match[1] + "letter_weights"] = weights[vocabulary.starts[1] :]
    return new
