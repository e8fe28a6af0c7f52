"""`top`, `among` and `explain` through every kind of model; data frames; and pickles."""

import os
import pickle
import random
import sys
from pathlib import Path

import numpy as np
import pytest
import stand_in
from harness import KEPT, attempt, hub_folder, needs_encoder, refusal, table
from model_kinds import (
    KINDS,
    LABELS,
    MAP,
    TEXTS,
    answers,
    call,
    live_rows,
    model_file,
)

import callclass

ROWS = live_rows(random.Random(0))


def as_columns(answer):
    columns = {name: value for name, value in answer._asdict().items() if value is not None}
    for place, (label, confidence) in enumerate(columns.pop("top", [])[1:], 2):
        columns |= {f"predicted_{place}": label, f"confidence_{place}": confidence}
    return columns


@pytest.fixture(params=[*KINDS, "2-whole-calls", "2-cascade"])
def any_model(request, encoder):
    """Also in the file m."""
    if (kind := request.param) in KINDS:
        Path("m").write_bytes(model_file(kind, encoder))
    else:
        Path("m").write_bytes((KEPT / f"{kind}.model").read_bytes())
    return callclass.load("m")


def assert_gives_the_commands_results(model):
    valid = [label for label in model.labels if label not in MAP][::2]
    Path("map").write_text(table("from to", MAP.items()))
    top = 1 if model.predictor.is_multi_label else "all"
    for keywords, flags in [
        ({"top": top, "label_map": MAP}, ["--top", top, "--label-map", "map"]),
        ({"top": top, "among": valid}, ["--top", top, "--among", ",".join(valid)]),
        (
            {"all_reasons": True, "among": valid},
            ["--all-reasons", *(f"--among={v}" for v in valid)],
        ),
    ]:
        printed = [
            {name: value for name, value in row.items() if value is not None and name != "matched"}
            for row in answers(ROWS, "--explain", *flags)
        ]
        found = list(map(as_columns, model.predict_all(ROWS, explain=True, **keywords)))
        for answer, row in zip(found, printed, strict=True):
            assert answer == row
        assert model.predict_all([], explain=True, **keywords) == []


def assert_only_picks_from_the_ranking(model):
    valid, limits = model.labels[::2], {"accept": 0, "reject": 0}
    for plain, every, chosen in zip(
        model.predict_all(ROWS, **limits),
        model.predict_all(ROWS, top="all", **limits),
        model.predict_all(ROWS, top=2, among=valid, **limits),
        strict=True,
    ):
        assert every._replace(top=None) == plain and every.top[0] == plain[:2]
        assert sorted(label for label, _ in every.top) == sorted(model.labels)
        assert sorted(every.top, key=lambda pair: -pair[1]) == every.top
        assert chosen.top == [pair for pair in every.top if pair[0] in valid][:2]
        assert chosen.top[0] == chosen[:2]
        if plain.predicted in valid:
            assert chosen._replace(top=None) == plain
        else:
            assert chosen.decision != "accept"


def assert_only_drops_from_lists(model):
    valid = model.labels[::2]
    for plain, chosen in zip(
        model.predict_all(ROWS, all_reasons=True),
        model.predict_all(ROWS, all_reasons=True, among=valid),
        strict=True,
    ):
        kept = [place for place, label in enumerate(plain.predicted) if label in valid]
        for name in "predicted", "confidences", "decisions", "turn", "quote":
            assert getattr(chosen, name) == [getattr(plain, name)[place] for place in kept]
        assert chosen[1:3] == ((0, "reject") if plain.predicted and not kept else plain[1:3])


def test_the_options_work_through_every_layer(any_model):
    assert_gives_the_commands_results(any_model)
    assert_only_drops_from_lists(any_model)
    if not any_model.predictor.is_multi_label:
        assert_only_picks_from_the_ranking(any_model)
    assert pickle.loads(pickle.dumps(any_model)).predict_all(ROWS) == any_model.predict_all(ROWS)


def test_a_request_for_another_label_is_not_accepted_as_a_valid_one(model, monkeypatch):
    loaded, request = callclass.load(model), "my remote stopped working"
    others = [label for label in loaded.labels if label != "remote_not_working"]
    for said in request, call(random.Random(0), request):
        assert loaded.predict(said).decision == "accept"
        assert {loaded.predict(said, among=label).decision for label in others} == {"reject"}
    assert loaded.predict(request, among=["TV"], label_map=MAP).predicted == "tv"
    at_once = loaded.predict_all(ROWS, among=others)
    monkeypatch.setattr("callclass.model.model._PLACES_AT_ONCE", 50)
    assert loaded.predict_all(ROWS, among=others) == at_once


def test_among_takes_numbers_and_names_with_commas():
    texts = ["pay my bill", "no picture", "no sound"]
    assert callclass.train(texts, [0, 1, 2]).predict("no picture", among=0).predicted == 0
    model = callclass.train(texts, ["a,b", "a", "b"])
    assert model.predict("no picture", among=["a,b"]).predicted == "a,b"


def test_mistakes_are_refused_by_name(model):
    loaded = callclass.load(model)
    for name, value in ("top", 0), ("top", 1.5), ("top", "3"), ("among", []), ("among", ["qzxv"]):
        with pytest.raises(callclass.CallclassError, match=f"`{name}`"):
            loaded.predict("hello", **{name: value})
    for flags in "--top 0", "--top most", "--top all --all-reasons", "--among qzxv", "--among ,":
        assert flags.split()[0] in refusal("predict", "-m", model, *flags.split(), status=2)


def test_a_missing_text_is_an_empty_one(model):
    pd, loaded = pytest.importorskip("pandas"), callclass.load(model)
    texts, expected = ["my bill", None], loaded.predict_all(["my bill", ""])
    for given in [
        texts,
        ["my bill", np.nan],
        np.array(texts),
        np.array(texts)[:, None],
        pd.DataFrame({"id": [1, 2], "text": texts}),
        pd.DataFrame({"text": texts}).to_dict("records"),
        *(pd.Series(texts, [7, 7], kind) for kind in (None, object, "string", "category")),
    ]:
        assert loaded.predict_all(given) == expected
    assert loaded.predict_all(pd.Series(["my bill", 12])) == loaded.predict_all(["my bill", "12"])
    assert loaded.predict(pd.NA) == expected[1]
    with pytest.raises(callclass.CallclassError, match="one column"):
        loaded.predict_all(np.array([["a", "b"]]))


@pytest.mark.parametrize(
    ("library", "frame"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_each_librarys_frames_and_columns_are_read(model, library, frame):
    loaded, turns = callclass.load(model), [{"speaker": "caller", "text": "no picture"}]
    calls = getattr(pytest.importorskip(library), frame)({"id": [1, 2], "turns": [turns, None]})
    assert loaded.predict_all(calls["turns"]) == loaded.predict_all([turns, ""])
    assert loaded.predict_all(calls)[0] == loaded.predict(turns)


def test_columns_train_the_model_that_lists_do():
    pd = pytest.importorskip("pandas")
    texts, labels = ["pay my bill", "no picture", "hello", None], [1, 2, None, 2]
    callclass.train([*texts[:3], ""], labels).save("lists")
    callclass.train(pd.Series(texts), pd.Series(labels, dtype="Int64")).save("columns")
    assert Path("columns").read_bytes() == Path("lists").read_bytes()


def assert_pickles_work_in_another_process(models, prelude=""):
    expected = [model.predict_all(ROWS) for model in models]  # which fills their caches
    Path("models").write_bytes(pickle.dumps((models, ROWS, expected)))
    program = f"""{prelude}
import pickle
models, rows, expected = pickle.load(open("models", "rb"))
assert [model.predict_all(rows) for model in models] == expected
"""
    settings = {**os.environ, "PYTHONPATH": str(KEPT.parent), "PYTHONHASHSEED": "7"}
    done = attempt([sys.executable, "-c", program], env=settings)
    assert (done.status, done.err) == (0, "")


def test_every_model_can_be_pickled(encoder, monkeypatch):
    monkeypatch.setattr(stand_in.HashedLetters, "width", 384)  # as the kept models' encoder
    kept = sorted(KEPT.glob("*.model"))
    options = {"stem": "english", "lemmatize": "en", "stopwords": "function"}, {"encoder": encoder}
    trained = [callclass.train(TEXTS[::4], LABELS[::4], **keywords) for keywords in options]
    prelude = "import stand_in; stand_in.install(setattr); stand_in.HashedLetters.width = 384"
    assert_pickles_work_in_another_process([*map(callclass.load, kept), *trained], prelude)


@needs_encoder
def test_a_model_with_the_real_encoder_can_be_pickled():
    model = callclass.train(TEXTS[::8], LABELS[::8], encoder=hub_folder("minilm"))
    assert_pickles_work_in_another_process([model])


@pytest.mark.parametrize("settings", [{}, {"KMP_DUPLICATE_LIB_OK": "False"}])
def test_training_leaves_the_environment_as_it_was(settings):
    program = """
import os, callclass
before = dict(os.environ)
callclass.train(["pay my bill", "no picture"], ["bill", "tv"])
assert dict(os.environ) == before
"""
    assert attempt([sys.executable, "-c", program], env=settings).status == 0
