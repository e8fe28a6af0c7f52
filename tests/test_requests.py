"""The caller and the request are found in long calls. All the calls here are model-written."""

import codecs
import json
import random
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from harness import CALLS, EXAMPLES, TEST, run, table, texts_and_labels

import callclass
from callclass.data.calls import Calls
from callclass.data.values import as_calls
from callclass.learning.requests import main_requests, without_classifier
from callclass.model.finder import Candidates, RequestFinder
from callclass.model.ranking import Ranking
from callclass.model.reasons import Reasons
from callclass.records.parts import Parts
from callclass.text.recipe import Recipe
from callclass.text.sentences import parts_of

TRAINING, LIVE = (list(zip(*texts_and_labels(path), strict=True)) for path in (CALLS, TEST))
ROUTINE = [
    ("thanks for calling, is this a good line for you", "yes it is, good afternoon"),
    ("what is your phone number", "my home phone number is five five five zero one nine two"),
    ("is your email still the same", "my email is the same as before"),
    ("one moment while I pull up your account", "sure, take as long as you need"),
    ("would you like to pay your bill by autopay", "not now thanks"),
    ("let me put you on hold", "all right then"),
]
TALK = [
    "garden",
    "weather",
    "dog",
    "weekend",
    "cousin",
    "kitchen",
    "holiday",
    "traffic",
    "soup",
    "neighbour",
    "fence",
    "shed",
]


def turn(speaker, text):
    return {"speaker": speaker, "text": text}


def made_up(rows, count, seed=0, most=2):
    """Calls of about twenty turns. `place` is the first request's turn."""
    chance, calls = random.Random(seed), []
    for _ in range(count):
        asked = chance.sample(rows, chance.randint(1, most))
        talk = [("oh really", "the {} and the {} by the {}".format(*chance.sample(TALK, 3)))]
        exchanges = [*ROUTINE, *talk, *(("how can I help you", text) for text, _ in asked)]
        chance.shuffle(exchanges)
        said = [text for exchange in exchanges for text in exchange]
        asked.sort(key=lambda row: said.index(row[0]))
        turns = list(map(turn, ["agent", "caller"] * len(exchanges), said))
        reasons = [label for _, label in asked]
        calls.append({"turns": turns, "reasons": reasons, "place": said.index(asked[0][0]) + 1})
    return calls


CALLS_TO_LEARN, CALLS_TO_TEST = made_up(TRAINING, 500), made_up(LIVE, 200, 1)


@cache
def trained(kind):
    if kind == "utterances":
        return callclass.train(*zip(*TRAINING, strict=True))
    pick = {"first": 0, "last": -1, "lists": slice(None)}[kind]
    return callclass.train(CALLS_TO_LEARN, [call["reasons"][pick] for call in CALLS_TO_LEARN])


def share_right(model, calls, place=0):
    answers = zip(model.predict_all(calls), calls, strict=True)
    return np.mean([answer.predicted == call["reasons"][place] for answer, call in answers])


def changed(calls, change):
    chance = random.Random(0)
    return [{**call, "turns": change(call, chance)} for call in calls]


def numbered(call, chance):
    names = dict(zip(("agent", "caller"), chance.sample("01", 2), strict=True))
    return [turn(names[t["speaker"]], t["text"]) for t in call["turns"]]


def three_speakers(call, chance):
    caller, *agents = chance.sample("012", 3)
    return [
        turn(caller if t["speaker"] == "caller" else agents[place > 8], t["text"])
        for place, t in enumerate(call["turns"])
    ]


def no_speakers(call, chance):
    return [t["text"] for t in call["turns"]]


def test_the_formulas_on_a_call_worked_by_hand():
    calls = as_calls([[turn("caller", text) for text in ("A.", "B.")]], Parts(), "")
    finder = RequestFinder(no_request=0.1, few_pieces=2)
    pieces = finder.cutter.pieces(calls, Recipe())
    requests = finder.find(Candidates(pieces, np.log([1, 3]), np.ones(2), np.array([2])))
    evidence = 1 - 0.5 * 0.25 + 0.2 * 0.5 * 0.25
    assert requests.main() == pytest.approx(np.array([0.5, 0.5 * 0.75]) / evidence)
    probabilities = np.array([[0.8, 0.2], [0.6, 0.4]])
    ranked = Ranking.of(
        np.array([[0, 1], [1, 0]]), probabilities, [0.8, 0.6], np.ones(2), lists=False
    )
    main, every = Reasons(requests, ranked).main(2), Reasons(requests, ranked).every(2)
    assert main.probabilities[0] * evidence == pytest.approx([0.4 + 0.15, 0.1 + 0.225])
    assert every.probabilities[0] * evidence == pytest.approx([1 - 0.6 * 0.7, 1 - 0.9 * 0.55])
    assert main.turns.tolist() == [[1, 2]]
    only_first = Reasons(requests, ranked).exactly(np.array([[0, -1]]))
    assert only_first * evidence == pytest.approx(0.9 * 0.55 - 0.5 * 0.25)


def test_a_short_call_raises_the_odds_of_a_request_and_of_none_alike():
    calls = as_calls([[turn("caller", text) for text in ("A.", "B.")]], Parts(), "")
    usual, short = (RequestFinder(few_pieces=few) for few in (2, 8))
    found = short.candidates(calls, Recipe())
    assert found.log_odds - usual.candidates(calls, Recipe()).log_odds == pytest.approx(np.log(16))
    even = Candidates(found.pieces, np.zeros(2), np.ones(2), np.array([2]))
    assert short.find(even).main()[0] == pytest.approx(0.5 / (0.75 + 0.32 * 0.25))


@pytest.mark.parametrize(("kind", "floor"), [("utterances", 0.69), ("first", 0.71)])
def test_the_answer_is_the_first_request(kind, floor):
    answers = trained(kind).predict_all(CALLS_TO_TEST)
    quoted = [a.turn == call["place"] for a, call in zip(answers, CALLS_TO_TEST, strict=True)]
    right, confidence = share_right(trained(kind), CALLS_TO_TEST), [a.confidence for a in answers]
    assert right >= floor and np.mean(quoted) >= floor and abs(np.mean(confidence) - right) < 0.08


def test_a_model_of_calls_learns_that_labels_are_the_last_request():
    assert trained("last").predictor.facts()["main_request"] == "last"
    assert share_right(trained("last"), CALLS_TO_TEST, -1) > 0.73


def test_a_fifth_of_the_labels_may_be_wrong():
    labels, shares = [call["reasons"][0] for call in CALLS_TO_LEARN], []
    for draw in map(random.Random, range(3)):  # which labels are wrong moves it by five points
        codes = [draw.choice(labels) if draw.random() < 0.2 else label for label in labels]
        shares.append(share_right(callclass.train(CALLS_TO_LEARN, codes), CALLS_TO_TEST))
    assert np.mean(shares) > 0.62


def test_calls_are_read_whole_where_only_the_agent_shows_the_reason():
    calls = [
        [turn("caller", "something is wrong, can you look"), turn("agent", f"I see, {text}")]
        for text, _ in TRAINING
    ]
    model = callclass.train(calls, [label for _, label in TRAINING])
    answer = model.predict([calls[0][0], turn("agent", "I see, the remote is not working")])
    assert (answer.predicted, answer.decision, answer.turn) == ("remote_not_working", "accept", 1)


@pytest.mark.parametrize("kind", ["utterances", "first"])
@pytest.mark.parametrize("speakers", [numbered, three_speakers, no_speakers])
def test_the_caller_is_found_without_roles(kind, speakers):
    told = share_right(trained(kind), CALLS_TO_TEST)
    assert share_right(trained(kind), changed(CALLS_TO_TEST, speakers)) >= told - 0.02


def test_labelled_calls_teach_roles_and_requests_in_a_language_with_no_cues():
    def foreign(call, chance):
        return [
            turn(t["speaker"], codecs.encode(t["text"], "rot13")) for t in numbered(call, chance)
        ]

    calls, live = changed(CALLS_TO_LEARN, foreign), changed(CALLS_TO_TEST, foreign)
    model = callclass.train(calls, [call["reasons"][0] for call in calls])
    assert share_right(model, live) > share_right(trained("first"), CALLS_TO_TEST) - 0.08
    assert np.mean([answer.turn % 2 == 0 for answer in model.predict_all(live)]) > 0.98


def test_two_sides_that_disagree_lower_the_confidence_unless_one_is_named():
    said = "my remote stopped working", "my wifi password does not work"
    model = trained("utterances")
    unsure = model.predict([turn("A", "hello"), turn("B", said[0]), turn("A", said[1])])
    agreed = model.predict([turn("A", "hello"), turn("B", said[0]), turn("A", said[0])])
    named = model.predict([turn("A", "hello"), turn("caller", said[0]), turn("A", said[1])])
    assert unsure.decision != "accept" == agreed.decision == named.decision


@pytest.mark.parametrize("kind", ["utterances", "first", "lists"])
def test_a_call_in_progress_waits_for_its_request(kind):
    before, after = (
        trained(kind).predict_all(
            changed(CALLS_TO_TEST, lambda c, _, n=n: c["turns"][: c["place"] - n])
        )
        for n in (1, 0)
    )
    assert np.mean([answer.decision == "accept" for answer in before]) <= 0.07
    assert np.mean([answer.decision == "accept" for answer in after]) >= 0.42


@pytest.mark.parametrize(
    "halves",
    [
        ("My remote control has", "stopped working."),
        ("the phone", "has no dial tone"),
    ],
)
def test_a_request_may_span_two_turns(halves):
    turns = [turn("caller", halves[0]), turn("agent", "Mm-hm."), turn("caller", halves[1])]
    model = trained("utterances")
    answer = model.predict([turn("agent", "Hello."), *turns])
    assert answer.predicted == model.predict(" ".join(halves)).predicted
    assert (answer.quote, answer.turn) == (" ".join(halves), 2)


@pytest.mark.parametrize("options", [{"top": 3}, {"all_reasons": True}])
def test_calls_get_the_same_answers_in_blocks(options, monkeypatch):
    calls = [*CALLS_TO_TEST[:20], [], "my remote is dead", "my remote is dead. hello. " * 40]
    together = trained("utterances").predict_all(calls, **options)
    monkeypatch.setattr("callclass.model.pieces._TURNS_AT_ONCE", 10)
    assert trained("utterances").predict_all(calls, **options) == together


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("It cost 1.50... Why?  No\n idea", ["It cost 1.50...", "Why?", "No", "idea"]),
        ("你好。我的卡丢了！怎么办", ["你好。", "我的卡丢了！", "怎么办"]),
    ],
)
def test_where_sentences_end(text, sentences):
    assert list(parts_of(text, 100, 60)) == sentences


def test_more_turns_are_more_chances_to_match_by_accident():
    request, filler = turn("caller", "the sound"), turn("caller", "all right.")
    short, long = (trained("utterances").predict([request, *[filler] * n]) for n in (1, 100))
    assert short.predicted == long.predicted and long.confidence < short.confidence - 0.05


def test_a_pool_of_calls_teaches_a_few_examples():
    few = [
        row
        for label in {y for _, y in TRAINING}
        for row in [r for r in TRAINING if r[1] == label][:3]
    ]
    alone, helped = (
        share_right(
            callclass.train(*zip(*sorted(few), strict=True), unlabelled=pool), CALLS_TO_TEST
        )
        for pool in (None, CALLS_TO_LEARN)
    )
    assert helped > alone + 0.07


@pytest.mark.parametrize("rows", ["calls", "utterances"])
def test_a_model_of_lists_takes_a_pool(rows):
    some = [(call, call["reasons"]) for call in CALLS_TO_LEARN[:60]]
    if rows == "utterances":
        some = [*TRAINING[::2], ("no sound and no picture", ["no_sound", "no_picture"])]
    alone, helped = (
        callclass.train(*zip(*some, strict=True), unlabelled=pool)
        for pool in (None, CALLS_TO_LEARN[60:])
    )
    assert helped.predict_all(CALLS_TO_TEST) != alone.predict_all(CALLS_TO_TEST)
    answer = helped.predict(["hello there", "my remote stopped working"])
    assert answer.predicted == ["remote_not_working"]
    assert rows == "calls" or helped.facts["pool_rows"] > 20


def test_a_request_may_have_several_labels_however_few_the_calls():
    said = {"bill": "my bill is wrong", "move": "we are moving house", "tv": "there is no picture"}
    lists = [*combinations(said, 1), *combinations(said, 2)] * 2
    calls = [{"turns": [turn("caller", " and ".join(map(said.get, each)))]} for each in lists]
    answers = callclass.train(calls, list(map(list, lists))).predict_all(calls)
    assert [tuple(sorted(answer.predicted)) for answer in answers] == lists


def test_a_long_text_keeps_all_the_requests_that_are_picked():
    requests = ["I need to pay my bill.", "I want to cancel the plan."]
    calls = Calls.of([" ".join([*requests, *["Okay."] * 150])])
    find = without_classifier(RequestFinder(), Recipe(), calls)
    picked = main_requests(calls, find, lambda found: np.flatnonzero(found.any() > 0.2))
    assert picked.readable() == ["\n".join(requests)]


def test_calibrate_fits_calls_and_leaves_their_labels_and_utterances_alone(model):
    chance = random.Random(0)
    rows = [
        {**call, "label": call["reasons"][0] if chance.random() < 0.6 else "other"}
        for call in made_up(LIVE, 400, 2)
    ]
    live = "".join(json.dumps(row) + "\n" for row in rows)
    run("calibrate", "-m", model, "-o", "m", stdin=live)
    before, after = (run("predict", "-m", path, stdin=live) for path in (model, "m"))
    errors = [
        run("evaluate", stdin=done.data).metrics["calibration_error"] for done in (before, after)
    ]
    assert errors[0] > 0.25 and errors[1] < 0.08
    assert before.column("predicted") == after.column("predicted")
    assert run("predict", "-m", model, TEST).data == run("predict", "-m", "m", TEST).data


def test_each_accepted_reason_is_counted():
    rows = [
        ("a", "bill|tv", '["bill", "tv"]', "confirm", '["accept", "accept"]'),
        ("b", "bill", '["bill", "tv"]', "reject", '["accept", "confirm"]'),
        ("c", "tv|net", '["bill"]', "confirm", '["accept"]'),
        ("d", "tv", '["tv"]', "confirm", '["confirm"]'),
    ]
    Path("p.tsv").write_text(table("text label predicted decision decisions", rows))
    counts = {row["reason"]: row["calls"] for row in run("trends", "p.tsv").rows}
    assert counts == {"bill": "3", "tv": "1", "(not accepted)": "1"}
    metrics = run("evaluate", "--label-separator", "|", "p.tsv").metrics
    names = "accepted_reasons", "accepted_reason_precision", "accepted_reason_recall"
    assert [metrics[name] for name in names] == [4, 0.75, 0.5]
    unlabelled = table("text predicted decision decisions", [(row[0], *row[2:]) for row in rows])
    assert "3 calls: routed" in run("report", stdin=unlabelled).out


def test_the_example_calls_get_their_reasons_from_utterances(model):
    folder = EXAMPLES / "whole-calls"
    calls = run("convert", folder / "january", "--join", folder / "dispositions.csv").data
    done = run("predict", "-m", model, "--all-reasons", stdin=calls)
    for row in done.rows:
        assert [p >= 0.7 for p in row["confidences"]] == [d == "accept" for d in row["decisions"]]
    metrics = run("evaluate", stdin=done.data).metrics
    assert metrics["accepted_reason_precision"] > 0.95 and metrics["accepted_reason_recall"] > 0.75


def test_a_pool_in_which_both_sides_are_scripted_does_not_swap_them():
    asks = {"baja": "quiero darme de baja", "pago": "quiero pagar con tarjeta"}
    chatter = "perdone que están los niños gritando", "es que estoy en el coche ahora mismo"

    def scripted(ask):
        said = ["gracias por llamar en qué puedo ayudarle", ask]
        said += [text for aside in chatter for text in ("un momento", aside)]
        return [turn(str(place % 2), text) for place, text in enumerate(said)]

    calls = list(map(scripted, asks.values()))
    model = callclass.train([*asks.values()] * 3, [*asks] * 3, unlabelled=calls * 40)
    assert [(a.predicted, a.turn) for a in model.predict_all(calls)] == [("baja", 2), ("pago", 2)]
