"""--label-map, wherever labels are read or given."""

import hashlib
import json
from pathlib import Path

import pytest
from harness import CALLS, KEPT, ROOT, TEST, read_rows, refusal, run, shell, table, texts_and_labels

import callclass

MAP = {"dvr_problem": "tv", "channel_missing": "tv", "remote_not_working": "remote"}
MAPPED = ("--label-map", "map.tsv")


def write_map(pairs):
    Path("map.tsv").write_text(table("from to", pairs))


def renamed(labels):
    return [MAP.get(label, label) for label in labels]


@pytest.fixture(autouse=True)
def the_map(in_scratch_folder):
    write_map(MAP.items())


@pytest.mark.parametrize(
    "command", ["train -a naive-bayes", "stats --table classes", "audit --table bags", "evaluate"]
)
def test_it_does_what_editing_the_file_would(command, predictions):
    rows = [
        (row["text"], *renamed([row["label"], row["predicted"]])) for row in read_rows(predictions)
    ]
    originals = [(row["text"], row["label"], row["predicted"]) for row in read_rows(predictions)]
    edited, mapped = (
        run(*command.split(), *options, stdin=table("text label predicted", given))
        for given, options in ((rows, ()), (originals, MAPPED))
    )
    assert edited.data == mapped.data and edited.err == mapped.err


def test_compare_maps_its_test_file_too():
    command = "compare", "-a", "naive-bayes", CALLS, "--test", TEST
    plain, mapped = (float(run(*command, *more).column("accuracy")[0]) for more in ((), MAPPED))
    assert mapped == pytest.approx(plain, abs=0.04)


def test_lists_are_mapped_label_by_label():
    rows = [("dvr_problem|channel_missing", '["tv"]'), ("a|DVR_problem", '["channel_missing","a"]')]
    done = run("evaluate", *MAPPED, "--label-separator", "|", stdin=table("label predicted", rows))
    assert done.metrics["accuracy"] == 1 and "no label matches 'remote_not_working'" in done.err


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a", "x"), ("A ", "y")], "map.tsv:3: 'A' goes to 'x' and to 'y'"),
        ([("a", "b"), ("b", "c")], "map.tsv:2: 'a' goes to 'b', which itself goes to 'c'"),
        ([("a", "b"), ("c", "d"), ("e",)], "a label map has the columns from and to, in UTF-8"),
        ([("a", "")], "map.tsv:2: from and to each need one label"),
    ],
)
def test_a_map_that_could_mean_two_things(pairs, message):
    write_map(pairs)
    assert message in refusal("stats", CALLS, *MAPPED)


def test_the_map_is_never_written_over():
    assert "would overwrite" in refusal("stats", CALLS, *MAPPED, "-o", "map.tsv", status=2)


def test_a_call_torn_between_two_reasons_is_sure_of_their_queue(model):
    torn = "my recordings and channels are missing\n"
    first = run("predict", "-m", model, "--top", 2, stdin=torn)
    options = "--prefix", "queue_", "--top", 2, "--explain"
    (row,) = run("predict", "-m", model, *MAPPED, *options, stdin=first.data).rows
    assert renamed([row["predicted"], row["predicted_2"]]) == ["tv", "tv"]
    assert row["queue_predicted"] == "tv" != row["queue_predicted_2"] and row["queue_evidence"]
    assert float(row["queue_confidence"]) > float(row["confidence"]) + 0.05
    assert float(row["queue_confidence"]) + float(row["queue_confidence_2"]) <= 1.0001


def test_a_rename_changes_only_the_name(model):
    loaded, texts = callclass.load(model), texts_and_labels(TEST)[0]
    plain, mapped = (loaded.predict_all(texts, label_map=given) for given in (None, {"agent": "x"}))
    assert mapped == [a._replace(predicted="x") if a[0] == "agent" else a for a in plain] != plain


@pytest.mark.parametrize("name", ["subword", "c45", "bag-match", "majority", "nearest", "adaboost"])
def test_the_api_agrees_with_the_command(name):
    path = KEPT / f"1-{name}.model"
    loaded = callclass.load(path)
    label_map = dict.fromkeys(loaded.labels[:2], "both")
    write_map(label_map.items())
    rows = run("predict", "-m", path, TEST, *MAPPED).rows
    for given in label_map, "map.tsv":
        answers = loaded.predict_all(texts_and_labels(TEST)[0], label_map=given)
        assert [a[:2] for a in answers] == [(r["predicted"], float(r["confidence"])) for r in rows]


def test_lists_and_turns_name_a_group_once(model):
    texts, labels = texts_and_labels(CALLS)
    pairs = [(f"{texts[n]} and {texts[-n]}", [labels[n], labels[-n]]) for n in range(400)]
    lists = callclass.train(*zip(*pairs, *zip(texts, labels, strict=True), strict=True))
    turns = ["none of my shows recorded", "a bunch of channels disappeared"]
    assert len(lists.predict(" and ".join(turns)).predicted) == 2
    assert lists.predict(" and ".join(turns), label_map=MAP).predicted == ["tv"]
    found = callclass.load(model).predict(turns, all_reasons=True, label_map=MAP)
    assert found.predicted == ["tv"] and found.quote[0] in turns


def test_junk_and_a_ceiling_survive_a_merge():
    run("train", CALLS, *MAPPED, "--out-of-scope", "remote_not_working", "-o", "m")
    write_map([("remote", "other"), ("tv", "other")])
    done = run("predict", "-m", "m", *MAPPED, stdin="my remote is dead\n")
    assert done.column("decision") == ["reject"] and "out-of-scope class" in done.err
    few = callclass.train(["pay bill", "bill wrong", "no picture"], ["pay", "wrong", "tv"])
    assert few.predict("my bill", label_map={"pay": "wrong"}).confidence < 0.7
    with pytest.raises(callclass.CallclassError, match="every label one name"):
        few.predict("my bill", label_map={"pay": "tv", "wrong": "tv"})


def test_junk_is_still_the_label_that_is_rejected_when_others_merge():
    texts, labels = texts_and_labels(CALLS)
    model = callclass.train(texts, labels, out_of_scope="no_sound")
    answers = model.predict_all(texts, label_map=MAP, accept=0)
    assert {answer.predicted for answer in answers if answer.decision == "reject"} == {"no_sound"}


def test_a_threshold_is_assured_only_for_the_labels_that_it_was_found_on(model):
    calibrate = "calibrate", TEST, "--target-precision", 0.9
    run(*calibrate, "-m", model, "-o", "reasons")
    assert "is not assured" in run("predict", "-m", "reasons", TEST, *MAPPED).err
    assert not run("predict", "-m", "reasons", TEST, *MAPPED, "--accept", 0.8).err
    run(*calibrate, "-m", model, *MAPPED, "-o", "queues")
    done = run("predict", "-m", "queues", TEST)
    assert "tv" in done.column("predicted") and not done.err
    assert run("evaluate", *MAPPED, stdin=done.data).metrics["accepted_precision"] >= 0.9
    write_map([("tv", "kit"), ("remote", "kit"), *((old, "kit") for old in MAP)])
    run(*calibrate, "-m", "queues", *MAPPED, "-o", "fewer")
    assert run("predict", "-m", "fewer", stdin="my remote is dead").column("predicted") == ["kit"]


@pytest.mark.usefixtures("quick_start")
def test_the_gate_maps_both_sides_and_results_name_their_model(model):
    retrain = f"'{ROOT}/bin/callclass-retrain' -f accuracy=0.85 -t 0.05 live '{TEST}' '{CALLS}'"
    shell(f"cp '{model}' live; {retrain} --label-map map.tsv; {retrain} --label-map=map.tsv")
    assert "tv" in callclass.load("live").labels
    shell(f"mkdir in; cp '{TEST}' in; callclass-label-folder -w 0 live in out")
    entry = json.loads(Path("out/models.jsonl").read_text())
    digest = hashlib.sha256(Path("live").read_bytes()).hexdigest()
    assert (entry["result"], entry["digest"]) == ("test.tsv", digest)
    assert run("inspect", "live").metrics["digest"] == digest
