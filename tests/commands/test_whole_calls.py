"""Turns, several labels, hypotheses and context."""

import random
from pathlib import Path

import pytest
from harness import CALLS, EXAMPLES, TEST, jsonl, read_rows, refusal, run, shell, table
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import callclass

ROWS, TESTS = ([(row["label"], row["text"]) for row in read_rows(path)] for path in (CALLS, TEST))
REASONS = ["remote_not_working", "make_payment", "no_sound", "wifi_password", "cancel_service"]
CHATTER = ["good morning", "one moment please", "okay thanks", "yes that's right", "let me check"]
CALL = [
    {"speaker": "agent", "text": "are you calling to cancel your service"},
    {"speaker": "caller", "text": "good morning"},
    {"speaker": "caller", "text": "my remote stopped working"},
    {"speaker": "agent", "text": "one moment please"},
    {"speaker": "caller", "text": "and i forgot my wifi password"},
]


def made_up_calls(rows, count, sizes):
    rng, calls = random.Random(0), []
    for _ in range(count):
        labels = rng.sample(REASONS, rng.choice(sizes))
        requests = [rng.choice([t for name, t in rows if name == label]) for label in labels]
        turns = [{"speaker": rng.choice(["agent", "caller"]), "text": t} for t in CHATTER]
        turns += [{"speaker": "caller", "text": request} for request in requests]
        calls.append({"label": labels, "turns": rng.sample(turns, len(turns))})
    return calls


TRAINING, LIVE = made_up_calls(ROWS, 300, [0, 1, 1, 2]), made_up_calls(TESTS, 120, [0, 1, 1, 2])


@pytest.fixture(scope="module")
def of_calls(tmp_path_factory):
    path = tmp_path_factory.mktemp("calls") / "model"
    assert run("train", "-o", path, stdin=jsonl(TRAINING)).err == ""
    return path


@pytest.mark.usefixtures("quick_start")
def test_the_whole_job():
    folder = EXAMPLES / "whole-calls"
    shell(f"""callclass convert '{folder}/january' --join '{folder}/dispositions.csv' |
        callclass train -o calls.model
        callclass convert '{folder}/today' | callclass predict -m calls.model -o reasons.csv""")
    header = Path("reasons.csv").read_text(encoding="utf-8-sig").partition("\n")[0]
    assert (
        header == "call,file,turns,predicted,confidence,decision,confidences,decisions,turn,quote"
    )


def test_lists_are_learnt_from_calls_and_each_reason_is_quoted(of_calls):
    done = run("predict", "-m", of_calls, stdin=jsonl(LIVE))
    for row in done.rows:
        assert row["confidences"] == sorted(row["confidences"], reverse=True)
        quoted = [row["turns"][turn - 1] for turn in row["turn"]]
        assert [turn["text"] for turn in quoted] == row["quote"]
        assert len(quoted) == len(row["predicted"]) and all(
            t["speaker"] == "caller" for t in quoted
        )
        decision = "accept" if any(t["speaker"] == "caller" for t in row["turns"]) else "reject"
        assert row["label"] or (not row["predicted"] and row["decision"] == decision)
    gold, predicted = (
        MultiLabelBinarizer(classes=REASONS).fit_transform(done.column(name))
        for name in ("label", "predicted")
    )
    metrics = run("evaluate", stdin=done.data).metrics
    for kind in "micro", "macro":
        assert metrics[f"{kind}_f1"] == pytest.approx(
            f1_score(gold, predicted, average=kind), abs=1e-4
        )
    assert metrics["accuracy"] == pytest.approx((gold == predicted).all(axis=1).mean(), abs=1e-4)
    assert metrics["micro_f1"] > 0.9


@pytest.mark.parametrize("name", ["out.tsv", "out.csv"])
def test_lists_and_turns_read_back_from_a_table(of_calls, name):
    direct = run("predict", "-m", of_calls, stdin=jsonl(LIVE))
    run("predict", "-m", of_calls, "-o", name, stdin=jsonl(LIVE))
    assert run("evaluate", name).metrics == run("evaluate", stdin=direct.data).metrics
    again = run("predict", "-m", of_calls, "--prefix", "b_", "--to", "jsonl", name)
    assert again.column("b_quote") == direct.column("quote")


def test_the_api_gives_the_same_for_calls(of_calls):
    model = callclass.train(TRAINING, [call["label"] for call in TRAINING])
    model.save("m")
    assert Path("m").read_bytes() == of_calls.read_bytes()
    rows = run("predict", "-m", of_calls, stdin=jsonl(LIVE)).rows
    for row, answer in zip(rows, model.predict_all(LIVE), strict=True):
        assert answer._asdict() == {name: row.get(name) for name in answer._fields}
        assert answer == model.predict(row["turns"])


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ('["bill", "tv"]', ()),
        ("['tv', 'bill']", ()),
        ("['bill' 'tv']", ()),
        ('{"choices": ["bill", "TV"]}', ()),
        ("bill# tv", ("--label-separator", "#")),
    ],
)
def test_ways_of_spelling_a_list(cell, options):
    rows = table("label text", [("bill", "a"), ("tv", "b"), ("tv", "c"), (cell, "d"), ("[]", "e")])
    done = run("stats", "--table", "classes", *options, stdin=rows)
    assert [(row["label"], row["rows"]) for row in done.rows] == [("tv", "3"), ("bill", "2")]


def test_labels_that_look_joined_get_a_note_and_brackets_alone_make_no_list():
    rows = table("label text", [("bill", "a"), ("tv", "b"), ("bill#tv", "c"), ("[noise]", "d")])
    done = run("stats", stdin=rows)
    assert "--label-separator '#'" in done.err and done.metrics["classes"] == 4


@pytest.mark.usefixtures("quick_start")
def test_every_command_takes_calls_with_lists(of_calls):
    Path("calls").write_text(jsonl(TRAINING))
    run("split", "calls", "--train", "a", "--test", "b")
    assert 25 <= len(read_rows(Path("b"))) <= 35
    assert run("compare", "-a", "subword", "--folds", 2, "calls").rows[0]["micro_f1"] > 0.85
    assert run("stats", "calls").metrics["label_lists"] == 16
    assert len(run("suggest", "-n", 5, "-m", of_calls, "calls").rows) == 5
    assert run("cluster-terms", "calls").rows and run("inspect", "--table", "terms", of_calls).rows
    run("calibrate", "-m", of_calls, "--target-precision", 0.85, "-o", "m", stdin=jsonl(LIVE))
    done = run("predict", "-m", "m", "--explain", stdin=jsonl([{"turns": CALL[1:3]}, *LIVE]))
    assert done.rows[0]["evidence"].startswith("remote:")
    assert "remote_not_working" in run("report", stdin=done.data).out
    assert "one label a call" in refusal("train", "-a", "c45", "calls")
    Path("live").write_text(jsonl(LIVE))
    shell("callclass-retrain -f micro_f1=0.85 m live calls")
    shell("callclass-retrain -f accuracy=0.8 m live calls")


def test_audit_finds_a_missing_label():
    spoilt = {"label": ["wifi_password"], "turns": CALL[1:]}
    worst = run("audit", stdin=jsonl([*TRAINING, spoilt])).rows[0]
    assert worst["turns"] == CALL[1:] and worst["suggested"] == [
        "remote_not_working",
        "wifi_password",
    ]


def test_an_encoder_takes_lists(encoder):
    model = callclass.train(TRAINING, [call["label"] for call in TRAINING], encoder=encoder)
    model.save("m")
    assert set(callclass.load("m").predict(CALL[1:]).predicted) == {
        "remote_not_working",
        "wifi_password",
    }


def test_a_model_of_utterances_finds_the_callers_reasons(model):
    (best,) = run("predict", "-m", model, "--top", 2, stdin=jsonl([{"turns": CALL[:4]}])).rows
    assert (best["predicted"], best["turn"], best["quote"]) == (
        "remote_not_working",
        3,
        CALL[2]["text"],
    )
    (every,) = run("predict", "-m", model, "--all-reasons", stdin=jsonl([{"turns": CALL}])).rows
    assert dict(zip(every["predicted"], every["turn"], strict=True)) == {
        "remote_not_working": 3,
        "wifi_password": 5,
    }


@pytest.mark.parametrize("options", [(), ("--all-reasons",), ("--explain",)])
@pytest.mark.parametrize("turns", [[], CHATTER * 4, [{"speaker": "caller", "text": None}]])
def test_a_call_with_no_reason_is_not_accepted(model, options, turns):
    (row,) = run("predict", "-m", model, *options, stdin=jsonl([{"turns": turns}])).rows
    assert row["decision"] != "accept"


def test_a_silent_call(of_calls):
    (row,) = run("predict", "-m", of_calls, "--explain", stdin='{"turns": []}').rows
    assert row["decision"] != "accept" and len(row["turn"]) == len(row["predicted"])


@pytest.mark.parametrize("between", [". ", " "])
def test_a_long_text_is_searched_piece_by_piece(model, between):
    text = between.join([*CHATTER * 3, "my remote control stopped working", *CHATTER * 3])
    (row,) = run("predict", "-m", model, stdin=text).rows
    assert list(row.values())[1::2] == ["remote_not_working", "accept"]


def test_pairs_never_cross_a_turn():
    (cell,) = run("featurize", stdin=jsonl([{"turns": ["no", "picture"]}])).column("features")
    assert cell == "no:1 <s>+no:1 no+</s>:1 | picture:1 <s>+picture:1 picture+</s>:1"


def test_the_model_remembers_its_speaker():
    calls = [
        {"label": label, "turns": [{"speaker": "A", "text": text}, {"speaker": "B", "text": label}]}
        for label, text in [row for row in ROWS if row[0] in REASONS]
    ]
    run("train", "--speaker", "a", "-o", "m", stdin=jsonl(calls))
    misleading = {
        "turns": [{"speaker": "B", "text": "pay my bill"}, {"speaker": "A", "text": "dead remote"}]
    }
    (row,) = run("predict", "-m", "m", stdin=jsonl([misleading])).rows
    assert (row["predicted"], row["turn"]) == ("remote_not_working", 2)
    assert (
        "only by 'A', 'B'"
        in run("predict", "-m", "m", "--speaker", "C", stdin=jsonl([misleading])).err
    )


@pytest.mark.parametrize("turns", [7, [[]], [{"words": "hi"}], "[oops"])
def test_damaged_turns_are_a_bad_row(model, turns):
    assert "stdin:2:" in refusal(
        "predict", "-m", model, stdin=jsonl([{"turns": []}, {"turns": turns}])
    )
    assert run("predict", "-m", model, stdin=jsonl([{"text": "hi", "turns": turns}])).rows


HEARD = [
    {"label": f"{prompt}_{word}", "asked": f"do you want to {prompt}", "text": "uh",
     "heard": [{"transcript": "uh", "score": -0.1}, {"transcript": word, "score": -0.5 - n / 99}]}
    for prompt in ("pay", "cancel") for word in ("yes", "no") for n in range(20)
]  # fmt: skip
PARTS = "--alternatives heard --context-column asked"


@pytest.mark.parametrize("algorithm", ["subword", "maxent", "c45"])
def test_hypotheses_and_context_decide_and_are_remembered(algorithm):
    run("train", "-a", algorithm, *PARTS.split(), "-o", "m", stdin=jsonl(HEARD))
    done = run("predict", "-m", "m", "--explain", stdin=jsonl(HEARD))
    assert done.column("predicted") == done.column("label") and "turn" not in done.rows[0]
    assert callclass.load("m").predict(HEARD[-1]).predicted == "cancel_no"
    assert "no 'asked' column" in run("predict", "-m", "m", stdin="yes\n").err
    assert "check --alternatives" in refusal("train", "--alternatives", "herd", stdin=jsonl(HEARD))


def test_a_surer_hypothesis_weighs_more(model):
    def heard(first):
        texts = "my remote is dead", "pay my bill"
        return [
            {"text": t, "confidence": c} for t, c in zip(texts, (first, 1 - first), strict=True)
        ]

    done = run(
        "predict",
        "-m",
        model,
        "--alternatives",
        "n",
        stdin=jsonl({"n": heard(c)} for c in (0.9999, 0.0001)),
    )
    assert done.column("predicted") == ["remote_not_working", "make_payment"]


@pytest.mark.parametrize(
    ("options", "calls"),
    [(PARTS, HEARD), ("--speaker caller", TRAINING[:80]), ("", TRAINING[:80])],
    ids=["hypotheses and context", "one speaker", "calls"],
)
@pytest.mark.usefixtures("quick_start")
def test_the_stages_agree(options, calls):
    Path("calls").write_text(jsonl(calls))
    run("train", *options.split(), "calls", "-o", "direct")
    shell(f"""callclass preprocess {options} calls | callclass featurize > staged
        callclass train -o chained < staged""")
    assert Path("direct").read_bytes() == Path("chained").read_bytes()
    raw, staged = (run("predict", "-m", "direct", name) for name in ("calls", "staged"))
    assert raw.column("confidence") == staged.column("confidence")


def test_a_number_that_one_call_repeats_is_still_private():
    def model_with(number):
        turns = [f"it is {number}", f"so {number}", f"yes {number}"]
        calls = [*TRAINING[:40], {"label": ["make_payment"], "turns": turns}]
        records = ({**call, "note": number if n > 38 else "none"} for n, call in enumerate(calls))
        return run("train", "--context-column", "note", stdin=jsonl(records)).data

    assert model_with("4111 1234") == model_with("5500 9876")


def test_a_pool_of_calls_beside_utterances():
    Path("pool").write_text(jsonl(TRAINING))
    run("train", CALLS, "--unlabelled", "pool", "-o", "m")
    assert run("predict", "-m", "m", stdin=jsonl([{"turns": CALL[:4]}])).rows[0]["turn"] == 3
