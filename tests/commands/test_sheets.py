"""Sheets to label, files that overlap training, and what retraining keeps."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import CALLS, ROOT, TEST, attempt, read_rows, refusal, run, shell, table

from callclass.model.sketch import MOST_BITS, Sketch
from callclass.text.tokeniser import tokenise
from callclass.text.tokens import Tokens

OLD_MODELS = ROOT / "tests/models"
TRAINING, LIVE = read_rows(CALLS), read_rows(TEST)
QUEUES = table("from to", [("dvr_problem", "tv"), ("channel_missing", "tv")])


def write_records(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def as_call(name, request):
    said = [
        "thank you for calling, how can i help",
        "good morning",
        "what can i do for you",
        request,
        "okay",
        "bye",
    ]
    turns = zip(["agent", "caller"] * 3, said, strict=True)
    return {"call": name, "turns": [{"speaker": who, "text": text} for who, text in turns]}


@pytest.fixture
def calls():
    rows = {f"c{number}": row for number, row in enumerate(LIVE)}
    write_records("calls.jsonl", (as_call(name, row["text"]) for name, row in rows.items()))
    return rows


def fill(name, calls, *options):
    rows = run("suggest", "calls.jsonl", *options).rows
    write_records(name, (row | {"label": calls[row["call"]]["label"]} for row in rows))
    return rows


@pytest.mark.usefixtures("quick_start")
def test_a_sheet_has_each_calls_request_and_trains(model, calls):
    rows = fill("sheet.jsonl", calls, "-n", 100, "-m", model)
    assert list(rows[0]) == ["call", "text", "guess", "similar_rows", "label"]
    assert sum(row["text"] == calls[row["call"]]["text"] for row in rows) >= 90
    assert {row["label"] for row in rows} == {""}
    more = run("suggest", "--random", "-n", 10_000, "--exclude", "sheet.jsonl", "calls.jsonl")
    assert len(more.rows) == len(calls) - 100
    assert not {row["call"] for row in rows} & set(more.column("call"))
    run("train", CALLS, "sheet.jsonl", "-o", "m")
    shell("callclass convert calls.jsonl --join sheet.jsonl -o joined.jsonl")
    assert "was trained on about" in run("calibrate", "-m", "m", "joined.jsonl", status=1).err


@pytest.mark.usefixtures("quick_start")
def test_a_random_sheets_labels_get_back_to_the_calls(model, calls):
    assert list(fill("sample.jsonl", calls, "-n", 150, "--random")[0]) == ["call", "text", "label"]
    shell(f"""callclass convert calls.jsonl --join sample.jsonl |
        callclass calibrate -m '{model}' --target-precision 0.8 -o m""")
    assert run("inspect", "m").metrics["calibration_rows"] == 150


def test_a_sheet_is_masked_and_another_files_ids_exclude_nothing():
    write_records("day", [as_call("1", "i want to pay my bill with 4111 1111 1111 1111")])
    write_records("done", [{"call": "1", "text": "no sound"}])
    [text] = run("suggest", "day", "--exclude", "done").column("text")
    assert text.startswith("i want to pay") and "1111" not in text


def test_a_random_sample_keeps_common_texts_share():
    Path("done.txt").write_text("agent\n")
    pool = "agent\n" * 900 + "".join(f"channel {number} is gone\n" for number in range(100))
    done = run("suggest", "--random", "--exclude", "done.txt", stdin=pool)
    assert 80 <= done.column("text").count("agent") <= 97 and "similar_rows" not in done.out


def test_a_disposition_is_not_the_column_to_fill_in():
    [row] = run("suggest", stdin=table("text Disposition", [["no picture", "resolved"]])).rows
    assert (row["Disposition"], row["label"]) == ("resolved", "")


def test_audit_shows_the_request():
    rows = [row for row in TRAINING if row["label"] in ("no_sound", "make_payment")]
    records = [as_call(str(n), row["text"]) | {"label": row["label"]} for n, row in enumerate(rows)]
    records.append(as_call("x", "i want to pay my bill with 4111 1111") | {"label": "no_sound"})
    write_records("calls", records)
    worst = run("audit", "calls").rows[0]
    assert (worst["call"], worst["request"]) == ("x", "i want to pay my bill with #### ####")


@pytest.mark.parametrize("fresh", [0, 300])
def test_calibrate_refuses_training_rows_in_any_case(model, fresh):
    rows = [*random.Random(0).sample(TRAINING, 200), *LIVE[:fresh]]
    stdin = table("label text", [(row["label"], row["text"].upper()) for row in rows])
    assert "was trained on about" in refusal("calibrate", "-m", model, "-o", "m", stdin=stdin)


def test_texts_that_recur_by_nature_are_no_overlap():
    rng = np.random.default_rng(0)
    old, new = ([f"reason {number} please" for number in rng.zipf(1.3, 2000)] for _ in range(2))
    sketch, rows = Sketch.of(tokenise(old), np.arange(2000)), np.arange(2000)
    assert sketch.overlap(tokenise(new), rows) == 0
    assert sketch.overlap(tokenise(old), rows) == pytest.approx(1)


def test_a_small_sample_of_common_texts_is_no_overlap_with_training_that_lost_its_repeats():
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, 2001) ** 1.7

    def said(count):
        words = rng.choice(len(odds), (count, 4), p=odds / odds.sum())
        return [" ".join(f"w{word}" for word in row) for row in words.tolist()]

    old, rows = list(dict.fromkeys(said(50_000))), np.arange(300)
    sketch, new = Sketch.of(tokenise(old), np.arange(len(old))), said(300)
    assert len(set(new) & set(old)) > len(set(new)) / 2
    assert sketch.overlap(tokenise(new), rows) == 0
    assert sketch.overlap(tokenise(old[-300:]), rows) == pytest.approx(1)


def test_a_sketch_of_millions_of_texts_is_small_and_still_tells():
    rng, count = np.random.default_rng(0), 2_000_000
    offsets = np.append(0, rng.integers(3, 9, count + 300).cumsum())
    texts = Tokens(
        list(map(str, range(5000))), rng.integers(0, 5000, offsets[-1], np.int32), offsets
    )
    sketch, rows = Sketch.of(texts.take(np.arange(count)), np.arange(count)), np.arange(300)
    assert sketch.bits.nbytes == MOST_BITS // 8
    assert [sketch.overlap(texts.take(rows + start), rows) for start in (0, count)] == [1, 0]


def retrain(*arguments):
    return attempt([ROOT / "bin/callclass-retrain", "-f", "accuracy=0", "-t", "1", *arguments])


def test_retraining_keeps_the_target_and_the_map(model):
    Path("queues.tsv").write_text(QUEUES)
    Path("renames.tsv").write_text(table("from to", [("no_sound", "mute")]))
    options = "--label-map", "queues.tsv", "--target-precision", 0.9
    run("calibrate", "-m", model, TEST, *options, "-o", "live")
    done = retrain(
        "-f",
        "recall:tv=0.8",
        "-f",
        "recall:mute=0.5",
        "live",
        TEST,
        CALLS,
        "--label-map",
        "renames.tsv",
    )
    assert (done.status, done.err) == (0, "")
    assert run("inspect", "--table", "label-map", "live").out == QUEUES
    facts, kept = run("inspect", "live").metrics, Path("live").read_bytes()
    assert facts["target_precision"] == 0.9 and 0 < facts["threshold"] < 1
    done = retrain("live", TEST, "-a", "majority", CALLS)
    assert done.status == 3 and "precision of 0.9" in done.err
    assert Path("live").read_bytes() == kept


def test_the_gate_refuses_test_calls_that_were_trained_on():
    done = retrain("live", TEST, "--no-calibrate", CALLS, TEST)
    assert done.status == 1 and "was trained on about 100%" in done.err
    assert not Path("live").exists()


def test_an_old_models_lost_map_is_not_passed_over(model):
    shutil.copy(OLD_MODELS / "2-queues.model", "live")
    assert "too old to hold" in refusal("calibrate", "-m", model, "--like", "live", TEST)
    assert "too old to know" in run("calibrate", "-m", "live", TEST, "-o", "m").err


def test_one_call_among_utterances_does_not_change_the_sheets_columns():
    texts = "my bill", "no picture", "slow internet", "Agent: hello Customer: my remote"
    pool = "region\ttext\n" + "".join(f"north\t{text}\n" for text in texts)
    assert run("suggest", "-n", 2, stdin=pool).column("region") == ["north"] * 2
