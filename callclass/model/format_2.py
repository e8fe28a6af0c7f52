"""Turn a format 2 model into today's. The constants that it relied on are frozen here."""

import re
from collections import defaultdict

import numpy as np

from callclass.core.arrays import Ints
from callclass.core.restoring import Stored
from callclass.core.stored import DamageError, require
from callclass.core.storing import Arrays, arrays_of, nested, text_array
from callclass.model.container import Header, entry
from callclass.model.finder import RequestFinder
from callclass.model.logistic import Platt
from callclass.model.pieces import Cutter
from callclass.text.recipe import Recipe

# Each algorithm's class, and its views.
_ALGORITHMS = {
    "subword": ("SubwordMaxEnt", ["SubwordView"]),
    "blend": ("Blend", ["SubwordView", "EncoderView"]),
    "naive-bayes": ("NaiveBayes", ["CountView"]),
    "bag-match": ("BagMatch", ["CountView", "BagView"]),
    "c45": ("C45", ["CountView"]),
    "winnow": ("Winnow", ["CountView"]),
    "maxent": ("MaxEnt", ["CountView"]),
    "nearest": ("Nearest", ["CountView"]),
    "majority": ("Majority", ["CountView"]),
}
_LOCATION = "name", "revision", "weights", "tokenizer", "others", "downloads", "graphs"
_NONE = np.zeros(0, np.int8)


def as_format_3(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    stored, names = Stored(arrays), entry(header, "labels", list)
    groups: Ints = np.arange(len(names))
    if "classifier/groups/of_class" in stored:
        groups = stored.ints("classifier/groups/of_class", None)
    head = _head(stored.part("calibration"), groups)
    stack = _scorer(header, arrays) | nested("head", head)
    if stored.part("cascade").contents():
        fast_head = _head(stored.part("cascade"), groups) | {"ceiling": head["ceiling"]}
        cascade = _scalars(kind="Cascade", cut=stored.number("cascade/cut", 0, 1))
        stack = cascade | nested("slow", stack) | nested("fast_head", fast_head)
    parameters = " ".join(f"{k}={v}" for k, v in entry(header, "parameters", dict).items())
    facts = {"algorithm": header["algorithm"], "parameters": parameters}
    changes = {
        "names": names,
        "label_rows": stored.ints("class_rows", None).tolist(),
        "facts": facts | entry(header, "facts", dict),
        "label_type": "str",
        "label_map": {},
    }
    return header | changes, _reader(stored.part("search"), stack, head)


def _reader(old: Stored, stack: Arrays, head: Arrays) -> Arrays:
    """Today's prior takes the place of the search for a call's surest turn."""
    usual, longest, reads_whole = old.ints("sizes", 3, below=1 << 40).tolist()
    cutter = Cutter(longest, 1.1 * usual)
    reader = nested("finder", arrays_of(RequestFinder(cutter))) | nested("inner", stack)
    reader |= _scalars(kind="CallReader", gives_lists=int("shortest" in head), labels_a_piece=5)
    reader |= _scalars(longest_list=20, later_share=0.9)
    reader |= {"ceiling": head["ceiling"], "shortest_list": np.array([int("shortest" not in head)])}
    for name, platt in ("main", Platt()), ("each", Platt()), ("whole", Platt(0.8, -0.3)):
        reader |= nested(name, arrays_of(platt))
    if not reads_whole:
        return reader
    whole = _scalars(kind="WholeCallReader", knows_requests=0, reply_share=0.3, likely_request=0.7)
    return whole | nested("reader", reader)


def _head(old: Stored, groups: Ints) -> Arrays:
    arrays = _renamed(old.contents(), "blind", "unknown") | _scalars(soft_ceiling=0.95)
    arrays |= {"label_of_class": groups, "ceiling": old.floats("ceiling", 1)}
    if "sizes" not in old:
        return _renamed(arrays, "(?=mix|knots|curve)", "calibrator/") | _scalars(kind="OneOf")
    longest, shortest = old.ints("sizes", 2).tolist()
    arrays = _renamed(_renamed(arrays, "label/", "label_calibrator/"), "whole/", "calibrator/")
    return arrays | _scalars(kind="AnyOf", longest=longest, shortest=shortest, temperature=1.0)


def _scorer(header: Header, arrays: Arrays) -> Arrays:
    """But for its head."""
    stored, algorithm = Stored(arrays), entry(header, "algorithm", str)
    old = stored.part("classifier")
    base = old.text("base") if algorithm == "adaboost" else algorithm
    require(base in _ALGORITHMS, "its algorithm is unknown")
    kind, views = _ALGORITHMS[base]
    featuriser = _featuriser(Stored(arrays, "features/"), entry(header, "recipe", str), views)

    classes = len(entry(header, "labels", list))
    if "groups/of_class" in old:
        classes = len(old.ints("groups/of_class", None))
    terms = sum(
        array.shape[-1]
        for name, array in arrays.items()
        if array.ndim and re.fullmatch(r"features/(vocabulary/ngrams|context/keys)\d+", name)
    )
    if algorithm == "adaboost":
        classifier = _boosted(old, "PackedBayes" if kind == "NaiveBayes" else kind, classes, terms)
    else:
        classifier = _classifier(old.contents(), kind, classes, terms)
    if kind == "Blend" and "calibration/sizes" in stored:
        classifier["neighbours/none"] = _NONE
    return (
        _scalars(kind="Scorer")
        | nested("featuriser", featuriser)
        | nested("classifier", classifier)
    )


def vocabulary_arrays(old: Stored) -> Arrays:
    arrays, longest = old.contents(), 0
    while f"ngrams{longest + 1}" in arrays:
        arrays[f"ngrams/{longest}"] = arrays.pop(f"ngrams{longest + 1}")
        longest += 1
    return arrays | _scalars(**{"ngrams/count": longest}, borrowed=0)


def _scalars(**values: float | str) -> Arrays:
    return {n: text_array(v) if isinstance(v, str) else np.array([v]) for n, v in values.items()}


def _renamed(arrays: Arrays, pattern: str, replacement: str) -> Arrays:
    return {re.sub(f"^{pattern}", replacement, name): array for name, array in arrays.items()}


def _featuriser(old: Stored, recipe_text: str, views: list[str]) -> Arrays:
    recipe = Recipe.parse(recipe_text)
    if recipe is None:
        raise DamageError("its recipe cannot be read")
    steps = arrays_of(recipe) | {"stop_words": text_array(old.text("stop_words"))}
    steps |= _scalars(hypothesis_temperature=3.0)
    if recipe.term_classes:
        del steps["memberships/none"]
        steps |= nested("memberships", old.part("term_classes").contents())
    views = views + ["ContextView"] * ("context/blocks" in old)
    arrays = nested("recipe", steps) | nested("views", _scalars(count=len(views)))
    for place, kind in enumerate(views):
        arrays |= nested(f"views/{place}", _view(old, kind) | _scalars(kind=kind))
    return arrays | nested("vocabulary", vocabulary_arrays(old.part("vocabulary")))


def _view(old: Stored, kind: str) -> Arrays:
    if kind == "SubwordView":
        longest, read = old.ints("subwords/letters/sizes", 2).tolist()
        sizes = nested("letters", _scalars(longest=longest, read=read))
        return old.part("subwords").contents() | sizes
    if kind == "ContextView":
        arrays = _renamed(old.part("context").contents(), "keys", "keys/")
        return arrays | nested(
            "keys", _scalars(count=len(old.ints("context/blocks", None, 2, low=-1)))
        )
    if kind == "EncoderView":
        return nested("encoder/identity", _encoder(old.part("encoder")))
    return old.part("bags").contents() if kind == "BagView" else {}


def _encoder(old: Stored) -> Arrays:
    arrays = _renamed(old.contents(), f"(?={'|'.join(_LOCATION)})", "location/")
    arrays = _renamed(_renamed(arrays, "dense", "dense/"), "(?=pooling|prompt|dense)", "layout/")
    token_limit, pools_prompt, lowers_case, layers = old.ints("numbers", 4).tolist()
    layout = _scalars(token_limit=token_limit, pools_prompt=pools_prompt, lowers_case=lowers_case)
    layout |= _scalars(character_limit=50_000) | nested("dense", _scalars(count=layers))
    return arrays | nested("layout", layout)


def _classifier(arrays: Arrays, kind: str, classes: int, terms: int) -> Arrays:
    constants = {
        "BagMatch": _scalars(winning_margin=1e-4),
        "C45": _scalars(term_count=terms),
        "Nearest": _scalars(class_count=classes, absent_similarity=-1.0),
        "Winnow": _scalars(lowest_share=1e-300),
    }
    if kind == "C45":
        arrays = _renamed(arrays, "(?=terms|thresholds)", "tree/")
    columns = len(Stored(arrays).ints("labels", None)) if kind == "Nearest" else classes
    widths = {n.removesuffix("indptr") + "columns": columns for n in arrays if n.endswith("indptr")}
    return arrays | constants.get(kind, {}) | _scalars(kind=kind, **widths)


def _boosted(old: Stored, kind: str, classes: int, terms: int) -> Arrays:
    rounds: defaultdict[str, Arrays] = defaultdict(dict)
    for path, array in old.contents().items():
        number, _, name = path.partition("/")
        rounds[number][name] = array
    weights = old.floats("says", None).tolist()
    arrays = _scalars(kind="AdaBoost", hard=int(old.ints("hard", 1)[0]), lowest_share=1e-10)
    for place, weight in enumerate(weights):
        classifier = _classifier(rounds["0"] | rounds[str(place)], kind, classes, terms)
        member = nested("classifier", classifier) | _scalars(weight=weight)
        arrays |= nested(f"members/{place}", member)
    return arrays | nested("members", _scalars(count=len(weights)))
