"""`import callclass`: the commands' results, with the manners of a library."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
import stand_in
from harness import (
    CALLS,
    KEPT,
    SEEDS,
    TEST,
    attempt,
    hub_folder,
    needs_encoder,
    run,
    table,
    texts_and_labels,
)

import callclass
from callclass.classifiers.parameters import Parameter
from callclass.classifiers.registry import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("error")

TEXTS, LABELS = (column[::3] for column in texts_and_labels(CALLS))
QUESTIONS = [*texts_and_labels(TEST)[0][::2], "", "qzxv", "sin señal"]
FEW = ["no picture", "pay my bill"], ["tv", "bill"]


def keywords_for(algorithm, encoder):
    extras = {"blend": {"encoder": encoder}, "adaboost": {"parameters": {"rounds": 5}}}
    return {"algorithm": algorithm, **extras.get(algorithm, {})}


def flags_of(keywords):
    for name, value in keywords.items():
        if name == "parameters":
            yield from (f"--parameter={key}={setting}" for key, setting in value.items())
        elif isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        else:
            yield f"--{name.replace('_', '-')}={value}"


def printed(path, *options):
    lines = "".join(json.dumps({"text": text}) + "\n" for text in QUESTIONS)
    rows = run("predict", "-m", path, *options, stdin=lines).rows
    return [
        callclass.Prediction(row["predicted"], row["confidence"], row["decision"]) for row in rows
    ]


def assert_is_the_commands(model, *arguments, stdin=b""):
    run("train", *arguments, "-o", "command.model", stdin=stdin)
    model.save("api.model")
    assert Path("api.model").read_bytes() == Path("command.model").read_bytes()
    expected = printed("command.model")
    assert model.predict_all(QUESTIONS) == expected
    assert callclass.load("command.model").predict_all(QUESTIONS) == expected
    assert list(map(model.predict, QUESTIONS[::4])) == expected[::4]


def assert_keywords_are_flags(**keywords):
    model = callclass.train(TEXTS, LABELS, **keywords)
    rows = table("text label", zip(TEXTS, LABELS, strict=True))
    assert_is_the_commands(model, *flags_of(keywords), stdin=rows)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_gives_the_commands_results(algorithm, encoder):
    assert_keywords_are_flags(**keywords_for(algorithm, encoder))


@pytest.mark.parametrize(
    "keywords",
    [
        {"seed": 7, "balance": True},
        {"calibrate": False, "select": "chi2", "top": 80},
        {"stem": "porter", "stopwords": "function", "bag": True},
        {"lemmatize": "en", "ngrams": 3, "binary": True},
        {"algorithm": "adaboost", "parameters": {"base": "c45", "rounds": 2, "base.min-calls": 3}},
    ],
    ids="-".join,
)
def test_options_give_the_commands_results(keywords):
    assert_keywords_are_flags(**keywords)


def test_word_files_give_the_commands_results():
    Path("stop").write_text("the my")
    assert_keywords_are_flags(stopwords=Path("stop"))
    run("cluster-terms", CALLS, "--stem", "porter", "-o", "classes.tsv")
    assert_keywords_are_flags(algorithm="nearest", term_classes=Path("classes.tsv"))


def test_weights_and_missing_labels_give_the_commands_results():
    weights = [row % 5 / 2 for row in range(len(TEXTS))]
    model = callclass.train(TEXTS, [None, float("nan"), *LABELS[2:]], weights=weights)
    rows = table("text label n", zip(TEXTS, ["", "", *LABELS[2:]], weights, strict=True))
    assert_is_the_commands(model, "--weight-column", "n", stdin=rows)


@pytest.mark.parametrize("algorithm", ["subword", "blend"])
def test_a_pool_gives_the_commands_results(algorithm, encoder):
    keywords, pool = keywords_for(algorithm, encoder), texts_and_labels(TEST)[0]
    model = callclass.train(*texts_and_labels(SEEDS), unlabelled=pool, **keywords)
    assert_is_the_commands(model, SEEDS, "--unlabelled", TEST, *flags_of(keywords))


@needs_encoder
def test_the_real_encoder_gives_the_commands_results():
    assert_keywords_are_flags(encoder="minilm")


@pytest.mark.parametrize("limits", [{"accept": 0.2}, {"reject": 0.9}, {"accept": 1, "reject": 0}])
def test_thresholds_give_the_commands_decisions(model, limits):
    answers = callclass.load(model).predict_all(QUESTIONS, **limits)
    assert answers == printed(model, *flags_of(limits)) != printed(model)


def test_any_iterable_will_do():
    model = callclass.train(np.array(FEW[0]), iter([1, 2]))
    assert [answer.predicted for answer in model.predict_all(iter(FEW[0]))] == [1, 2]
    assert model.predict_all([]) == []


def assert_eight_threads_give_the_results_of_one(**keywords):
    callclass.train(TEXTS, LABELS, calibrate=False, **keywords).save("m")
    # Two copies, so that the threads find every cache empty.
    alone, shared, together = callclass.load("m"), callclass.load("m"), Barrier(8)

    def answers(model, start):
        return [*map(model.predict, QUESTIONS[start::8]), *model.predict_all(QUESTIONS[start::3])]

    def among_others(start):
        together.wait(60)
        return answers(shared, start)

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(among_others, range(8)))
    finally:
        sys.setswitchinterval(usual)
    assert found == [answers(alone, start) for start in range(8)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_can_share_a_model(algorithm, encoder):
    assert_eight_threads_give_the_results_of_one(**keywords_for(algorithm, encoder))


@pytest.mark.parametrize(
    "keywords", [{"stem": "english"}, pytest.param({"encoder": "minilm"}, marks=needs_encoder)]
)
def test_threads_can_share_a_stemmer_or_the_real_encoder(keywords):
    assert_eight_threads_give_the_results_of_one(**keywords)


@pytest.mark.parametrize("name", ["stand-in", pytest.param("minilm", marks=needs_encoder)])
def test_it_forks_nothing_prints_nothing_and_changes_nothing(name, stand_in_folder):
    place = stand_in_folder if name == "stand-in" else hub_folder(name)
    host = Path(__file__).with_name("host_program.py")
    # A bare environment, since this one may hold whatever the API would add.
    done = attempt([sys.executable, host, CALLS, name, place], env={"OPENBLAS_NUM_THREADS": "2"})
    assert (done.status, done.out, done.err) == (0, "", "")
    before, after = json.loads(Path("states.json").read_text())
    assert after == before


def message_of(mistake):
    with pytest.raises(callclass.CallclassError) as caught:
        mistake()
    assert "--" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"texts": "no picture"}, "`texts`"),
        ({"texts": ["a", 7]}, "`texts`"),
        ({"texts": ["", " "], "names": False}, "every text"),
        ({"texts": [""] * 3, "labels": ["bill", "bill", "picture"]}, "every text"),
        ({"labels": ["tv"]}, "`labels`"),
        ({"labels": "ab"}, "`labels`"),
        ({"labels": [{"a": 1}, "b"]}, "`labels`"),
        ({"labels": [None, ""]}, "`labels`"),
        ({"texts": ["hi"] * 5001, "labels": range(5001)}, "`labels`"),
        ({"weights": [1]}, "`weights`"),
        ({"weights": [1, -1]}, "`weights`"),
        ({"weights": [1, "heavy"]}, "`weights`"),
        ({"weights": [0, 0]}, "weight"),
        ({"unlabelled": "my bill"}, "`unlabelled`"),
        ({"unlabelled": []}, "pool"),
        ({"algorithm": "magic"}, "algorithm"),
        ({"algorithm": "blend"}, "`encoder`"),
        ({"algorithm": "c45", "encoder": "minilm"}, "`encoder`"),
        ({"encoder": "./absent"}, "absent"),
        ({"parameters": {"magic": 1}}, "parameter 'magic'"),
        ({"parameters": {"passes": 1.5}}, "passes"),
        ({"top": 5}, "`select`"),
        ({"select": "magic", "top": 5}, "`select`"),
        ({"select": "chi2", "top": 0}, "`top`"),
        ({"seed": -1}, "`seed`"),
        ({"ngrams": 99}, "`ngrams`"),
        ({"stem": "klingon"}, "stem"),
        ({"lemmatize": "klingon"}, "lemma"),
        ({"stopwords": "absent"}, "absent"),
        ({"term_classes": "absent"}, "absent"),
        ({"term_classes": SEEDS}, "term"),
    ],
)
def test_a_mistake_in_training_names_its_argument(keywords, named, encoder):
    arguments = {"texts": FEW[0], "labels": FEW[1], **keywords}
    assert named in message_of(lambda: callclass.train(**arguments))


def test_a_mistake_with_a_model_names_its_argument(model):
    loaded = callclass.load(model)
    assert "`text`" in message_of(lambda: loaded.predict(7))
    assert "`texts`" in message_of(lambda: loaded.predict_all("hello"))
    assert "`accept`" in message_of(lambda: loaded.predict("hello", accept=float("nan")))
    assert "`reject`" in message_of(lambda: loaded.predict("hello", accept=0.1, reject=0.9))
    assert "no/where" in message_of(lambda: loaded.save("no/where"))
    assert "absent" in message_of(lambda: callclass.load("absent"))
    assert "not a callclass model" in message_of(lambda: callclass.load(SEEDS))
    assert "`encoder`" in message_of(lambda: callclass.load(model, encoder="somewhere"))


@pytest.mark.parametrize("bug", [KeyError, IndexError, TypeError, ValueError, AttributeError])
@pytest.mark.parametrize(
    "place",
    [
        "model.format_1.as_format_2",
        "features.vocabulary.Vocabulary.check",
        "classifiers.base.Classifier.subclass_named",
        "model.one_of.OneOf.check",
    ],
)
def test_our_own_bug_is_not_called_damage(monkeypatch, place, bug):
    def broken(*_):
        raise bug("our own")

    monkeypatch.setattr(f"callclass.{place}", broken)
    with pytest.raises(bug, match="our own"):
        callclass.load(KEPT / "1-subword.model")


def retune_everything(monkeypatch):
    for name, algorithm in ALGORITHMS.items():
        renamed = (Parameter("new", 1, "it replaces the others"),)
        monkeypatch.setitem(ALGORITHMS, name, replace(algorithm, parameters=renamed, ngrams=3))
    scorers = "c45", "nearest", "blend", "subword", "vector_scorers"
    for name in (
        "features.subwords",
        "model.one_of",
        "model.head",
        *(f"classifiers.{s}" for s in scorers),
    ):
        module = import_module(f"callclass.{name}")
        for constant, value in vars(module).items():
            if constant.isupper() and np.asarray(value).dtype.kind == "f":
                monkeypatch.setattr(module, constant, np.multiply(value, 0.6))
    monkeypatch.setattr("callclass.features.letters.LONGEST_RUN", 3)
    monkeypatch.setattr("callclass.features.letters.LETTERS_READ", 4)


@pytest.mark.parametrize("path", sorted(KEPT.glob("1-*.model")), ids=lambda path: path.stem)
def test_format_1_does_not_depend_on_todays_settings(path, encoder, monkeypatch):
    monkeypatch.setattr(stand_in.HashedLetters, "width", 384)  # as the kept model's encoder
    before = callclass.load(path).predict_all(QUESTIONS)
    retune_everything(monkeypatch)
    assert callclass.load(path).predict_all(QUESTIONS) == before


def test_a_bare_list_of_hypotheses_is_not_taken_for_turns(model):
    heard = [{"text": "my bill", "confidence": 0.9}, {"text": "my remote", "confidence": 0.1}]
    with pytest.raises(callclass.CallclassError, match="hypotheses"):
        callclass.load(model).predict(heard)


def test_threads_that_outlive_the_main_one_can_load_and_work(model):
    program = f"""
import threading, callclass
from callclass.core.parallel import in_threads
def work():
    threading.main_thread().join()
    print(callclass.load({str(model)!r}).predict("my bill").decision, sum(in_threads(abs, [1, -2])))
threading.Thread(target=work).start()
"""
    assert attempt([sys.executable, "-c", program]).out.endswith(" 3\n")
