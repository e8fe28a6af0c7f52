"""The agent's words are never taken for the caller's."""

import csv
import io
import json
from pathlib import Path

import pytest
from harness import CALLS, TEST, read_rows, refusal, run, shell

import callclass
from callclass.records.tagged import tagged_turns

OFFER, REPLY, NEED = (
    "would you like to pay your bill today",
    "hm maybe later",
    "no picture on my tv",
)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def turns(*pairs, keys=("speaker", "text")):
    return [dict(zip(keys, pair, strict=True)) for pair in pairs]


def answers(rows):
    return [(row["predicted"], float(row["confidence"]), row["decision"]) for row in rows]


@pytest.fixture(scope="module")
def model_of_calls(tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "model"
    calls = [
        {"label": row["label"], "turns": turns(("agent", "hello"), ("caller", row["text"]))}
        for row in read_rows(CALLS)
    ]
    run("train", "-o", path, stdin=jsonl(*calls))
    return path


@pytest.mark.parametrize("kind", ["model", "model_of_calls"])
@pytest.mark.parametrize("options", [[], ["--all-reasons"], ["--speaker", "caller"], ["--explain"]])
def test_a_call_in_which_the_caller_says_nothing_is_rejected(kind, options, request):
    calls = [
        {"turns": turns(("agent", OFFER))},
        {"turns": turns(("IVR", OFFER), ("Bot", OFFER), ("customer", " "))},
        {"turns": [f"Agent: {OFFER}"]},
        {"turns": [{"speaker": "Sarah", "role": "AGENT", "text": OFFER}]},
        {"text": f"[Agent] {OFFER}"},
        {"text": NEED},
    ]
    path = request.getfixturevalue(kind)
    done = run("predict", "-m", path, "--reject", 0, *options, stdin=jsonl(*calls))
    assert done.column("decision") == ["reject"] * 5 + ["accept"]
    assert done.column("confidence")[:5] == [0] * 5
    from_api = callclass.load(path).predict_all(calls)
    assert [answer.decision for answer in from_api] == done.column("decision")
    assert from_api[-1].quote is None


@pytest.mark.parametrize("words", [REPLY, NEED])
def test_every_spelling_of_a_call_gives_one_answer(model, words):
    usual = turns(("agent", OFFER), ("caller", words))
    calls = [
        {"turns": usual},
        {"turns": turns(("assistant", OFFER), ("user", words))},
        {"turns": turns(("assistant", OFFER), ("user", words), keys=("role", "content"))},
        {"turns": turns(("Berater", OFFER), ("Kundin", words))},
        {"text": None, "turns": usual},
        {"text": " ", "turns": usual},
        {"text": f"Agent: {OFFER}\nCustomer: {words}"},
        {"text": f"Agent: {OFFER} Customer: {words}"},
        {"text": f"agent: {OFFER} caller: {words}"},
        {"text": f"[00:01] **Agent:** would you\r\n{OFFER}\r\n\r\n[00:05] **Caller:** {words}\r\n"},
        {"text": f"Recorded on Monday\nAgent (Sarah): {OFFER}\n[Customer] {words}"},
        {"text": f"Agent Sarah: {OFFER}\nJo: {words}"},
    ]
    done = run("predict", "-m", model, stdin=jsonl(*calls))
    assert len(set(answers(done.rows))) == 1 and not done.err
    assert {(row["turn"], row["quote"]) for row in done.rows} == {(2, words)}
    assert {answer[:3] for answer in callclass.load(model).predict_all(calls)} == {
        *answers(done.rows)
    }
    table = as_csv(["text", "turns"], [calls[6]["text"], "2"], ["", json.dumps(usual)])
    assert answers(run("predict", "-m", model, stdin=table).rows) == answers(done.rows[:2])


def test_other_colons_and_brackets_make_no_turns():
    texts = [
        "[noise] my remote",
        "note: ask the agent: no",
        "Problem: no picture\nCustomer: John Smith\nAgent: Ann",
        "at 10:30 or 11:45",
        "[INTERNAL] my remote is dead",
        "Support: my remote is dead",
        "Customer: olga petrov\nAgent: tom\nIssue: my internet is slow",
        "Requester: Jo Bloggs\nAgent: Tom Lee\nmy remote is dead",
        "My soundbar has no sound. Speaker 1: dead. Speaker 2: crackles all the time.",
    ]
    assert not tagged_turns(texts)
    call = "Customer: I told the agent: no. My TV: dead"
    assert tagged_turns(["", call]) == {call: (["Customer"], [call.removeprefix("Customer: ")])}


@pytest.mark.parametrize(
    ("speaker", "quote"), [("caller", NEED), ("user", NEED), ("bot", "hello"), ("ann", OFFER)]
)
def test_speaker_matches_a_name_or_a_role(model, speaker, quote):
    call = {"turns": turns(("Bot", "hello"), ("Agent (Ann)", OFFER), ("Customer", NEED))}
    done = run("predict", "-m", model, "--speaker", speaker, stdin=jsonl(call))
    assert done.column("quote") == [quote] and done.column("confidence") != [0] and not done.err


def test_columns_do_not_depend_on_where_a_call_stands(model):
    call = f"Agent: {OFFER}\nCustomer: {NEED}"
    plain = run("predict", "-m", model, stdin=f"{REPLY}\n").rows[0]
    many = [[REPLY]] * 40_000  # over a block
    for rows, place in ([[call], *many], -1), ([*many, [call]], 0):
        done = run("predict", "-m", model, "--format", "csv", stdin=as_csv(["text"], *rows))
        assert done.rows[place] == plain
    records = jsonl({"text": REPLY}, {"text": call})
    assert ["quote" in row for row in run("predict", "-m", model, stdin=records).rows] == [
        False,
        True,
    ]
    assert "quote" not in run("predict", "-m", model, "--to", "tsv", stdin=records).out
    records = jsonl({"text": call}, {"text": REPLY})
    assert run("predict", "-m", model, "--to", "tsv", stdin=records).column("quote") == [NEED, ""]


@pytest.mark.usefixtures("quick_start")
def test_tagged_texts_pass_through_the_stages(model):
    calls = [f"Agent: {OFFER}\nCustomer: {NEED}", f"Agent: {OFFER}\ncustomer: {NEED}\nAgent: ok"]
    for call in calls:
        Path("calls.csv").write_text(as_csv(["text"], [call]))
        piped = shell(f"callclass preprocess calls.csv | callclass predict -m {model}")
        direct = run("predict", "-m", model, "calls.csv")
        assert answers(piped.rows) == answers(direct.rows)
    # On one line this has one turn more than its tokens have.
    Path("calls.csv").write_text(as_csv(["text"], [f"{calls[0]}, it says System: error"]))
    piped = shell(f"callclass preprocess calls.csv | callclass predict -m {model}")
    assert piped.column("predicted") == ["no_picture"] and "again from the text" in piped.err


def test_one_tagged_row_does_not_make_a_model_of_calls():
    rows = CALLS.read_text().splitlines(keepends=True)
    rows[1] = rows[1].replace(read_rows(CALLS)[0]["text"], "Customer: hello")
    run("train", "-o", "model", stdin="".join(rows))
    call = turns(("agent", OFFER), ("caller", REPLY))
    assert callclass.load("model").predict(call).decision != "accept"


@pytest.mark.usefixtures("quick_start")
def test_the_agent_is_neither_discovered_nor_quoted(model):
    texts = [row["text"] for row in read_rows(CALLS)[:60]]
    calls = [{"text": f"Agent: zebra offer\nCustomer: {text}"} for text in texts]
    records = jsonl({"text": "Agent: zebra offer"}, *calls)
    assert "zebra" not in run("discover", stdin=records).out
    found = run("discover", "--table", "rows", stdin=records).column("discovered")
    assert not found[0] and found[1:] == run(
        "discover", "--table", "rows", stdin=jsonl(*calls)
    ).column("discovered")
    Path("calls.csv").write_text(as_csv(["text"], ["Agent: zebra\nCustomer: xylophone"]))
    page = shell(f"callclass predict -m {model} --reject 1 calls.csv | callclass report").out
    assert "xylophone" in page and "zebra" not in page


def test_context_reaches_each_turn():
    rows = [{"text": "yes", "prompt": f"about {p}", "label": p} for p in ("bill", "tv")]
    training = [row | {"text": text} for row in rows for text in ("yes", "yes please", "ok", "yep")]
    run("train", "--context-column", "prompt", "-o", "model", stdin=jsonl(*training))
    calls = [
        {"turns": turns(("agent", "hi"), ("caller", "yes")), "prompt": r["prompt"]} for r in rows
    ]
    done = run("predict", "-m", "model", "--explain", stdin=jsonl(*calls))
    assert done.column("predicted") == ["bill", "tv"] and done.column("turn") == [2, 2]


def test_parts_that_cannot_be_used_are_refused(model):
    call = jsonl({"turns": [NEED], "prompt": "hi", "heard": [OFFER], "label": "tv"})
    for option, name in ("--context-column", "prompt"), ("--alternatives", "heard"):
        assert option in refusal("predict", "-m", model, option, name, stdin=call, status=2)
    assert "turns" in refusal("train", "--alternatives", "heard", "-o", "m", stdin=call, status=2)
    with pytest.raises(callclass.CallclassError, match="turns"):
        callclass.train([json.loads(call)], ["tv"], alternatives="heard")


def test_calibration_passes_over_calls_with_no_caller(model):
    rows = read_rows(TEST)
    calls = [{"label": row["label"], "turns": turns(("caller", row["text"]))} for row in rows]
    silent = {"label": rows[0]["label"], "turns": turns(("agent", OFFER))}
    confidences = []
    for live in calls, [*calls, silent]:
        run("calibrate", "-m", model, "-o", "new", stdin=jsonl(*live))
        confidences.append(callclass.load("new").predict(REPLY).confidence)
    assert confidences[0] == confidences[1]


def test_a_terse_request_counts_in_a_short_call(model):
    said = ("caller", "no web access"), ("agent", "ok"), ("caller", "i forgot my wifi password")
    router = callclass.load(model)
    assert router.predict(turns(*said)).predicted == "internet_down"
    assert {*router.predict(turns(*said), all_reasons=True).predicted} == {
        "internet_down",
        "wifi_password",
    }


@pytest.mark.parametrize("gap", ["\n", " "])
def test_numbered_speakers_in_a_text_are_turns(model, gap):
    text = f"Speaker 1: {OFFER}?{gap}Speaker 2: no, I have {NEED}"
    answer = callclass.load(model).predict(text)
    assert (answer.predicted, answer.turn) == ("no_picture", 2)


@pytest.mark.parametrize(
    "log", ["Support: ticket received\nSystem: now open", "User: jsmith\nSystem: windows 11"]
)
def test_a_tickets_body_above_its_log_is_the_request(model, log):
    answer = callclass.load(model).predict(f"{NEED}\n\n{log}")
    assert (answer.predicted, answer.decision, answer.quote) == ("no_picture", "accept", NEED)


def test_a_question_that_either_side_may_ask_is_not_accepted_in_a_text_without_turns(model):
    call = (
        "Thanks for calling, how can I help you? Good morning. Let me open your account. What is"
        " your name? It is on the letter. One moment. {} Not now, I have no picture on my tv."
        " Anything else for you? That is all."
    )
    asks = "Can you reset the wifi password?", "Can you reset my wifi password?"
    unclear, callers = callclass.load(model).predict_all(map(call.format, asks))
    assert unclear.decision != "accept" and callers[::2][:2] == ("wifi_password", "accept")


@pytest.mark.parametrize(("agent", "caller"), [("agent", "caller"), ("0", "1"), ("", "")])
def test_a_sentence_that_is_cut_into_segments_is_one_request(model, agent, caller):
    segments = "Hi, I want to cancel", "my technician", "appointment for tomorrow."
    call = turns((agent, "How can I help you?"), *((caller, text) for text in segments))
    router = callclass.load(model)
    answer, whole = router.predict(call), " ".join(segments)
    assert (answer.predicted, answer.turn, answer.quote) == (router.predict(whole)[0], 2, whole)
