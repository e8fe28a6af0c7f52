"""split, compare, stats and audit."""

import random
from collections import Counter
from pathlib import Path

import pytest
from harness import CALLS, TEST, read_rows, refusal, run, shell, table


def split(content, *options):
    run("split", "--train", "a.tsv", "--test", "b.tsv", *options, stdin=content)
    return read_rows(Path("a.tsv")), read_rows(Path("b.tsv"))


def test_split_is_stratified_seeded_and_loses_nothing():
    sizes = {"big": 900, "middle": 100, "pair": 2, "lone": 1, "": 3}
    content = table(
        "label text", [(label, f"{label}{n}") for label, size in sizes.items() for n in range(size)]
    )
    train, test = split(content)
    assert Counter(row["label"] for row in test) == {"big": 90, "middle": 10, "pair": 1}
    assert len({row["text"] for row in train + test}) == len(train + test) == sum(sizes.values())
    assert split(content)[1] == test != split(content, "--seed", 1)[1]
    train, _ = split(content, "--per-class", 2)
    assert Counter(row["label"] for row in train) == {
        "big": 2,
        "middle": 2,
        "pair": 2,
        "lone": 1,
        "": 3,
    }


def test_a_caller_keeps_their_side_as_the_file_grows():
    rows = [(f"caller{n % 150}", n) for n in range(600)]
    options = "--group-column", "caller", "--test-share", 0.3
    early, late = (
        [{row["caller"] for row in side} for side in split(table("caller text", some), *options)]
        for some in (rows[:100], rows[::-1])
    )
    assert not late[0] & late[1] and 25 < len(late[1]) < 65
    assert early[0] <= late[0] and early[1] <= late[1]


def test_a_large_split_keeps_the_order_of_the_rows():
    sides = split(table("label text", [("a", f"{n} " + "x" * 40) for n in range(40_000)]))
    numbers = [[int(row["text"].split()[0]) for row in side] for side in sides]
    assert list(map(sorted, numbers)) == numbers and sorted(numbers[0] + numbers[1]) == list(
        range(40_000)
    )


def test_split_refuses_one_file_for_both():
    refusal("split", CALLS, "--train", "a", "--test", "./a", status=2)


@pytest.mark.usefixtures("quick_start")
def test_compare_agrees_with_train_and_evaluate():
    best, other = run(
        "compare", CALLS, "--test", TEST, "-a", "subword", "-a", "maxent:ngrams=1,variance=2"
    ).rows
    metrics = shell(f"""callclass train '{CALLS}' -o a
        callclass train -a maxent --ngrams 1 -p variance=2 --no-calibrate '{CALLS}' -o b
        callclass predict -m a '{TEST}' | callclass predict -m b --prefix b_ |
        callclass evaluate --against b_predicted""").metrics
    for name in "accuracy", "accuracy_low", "accuracy_high", "macro_f1":
        assert float(best[name]) == metrics[name]
    assert float(other["accuracy"]) == metrics["against_accuracy"]
    assert (best["p_value"], float(other["p_value"])) == ("", metrics["p_value"])


def test_compare_over_sizes_folds_and_draws():
    curve = run("compare", CALLS, "-a", "naive-bayes", "--sizes", "300,50,5000,all", "--folds", 4)
    assert curve.column("size") == ["50", "300", "669"] and set(curve.column("test_rows")) == {
        "892"
    }
    assert curve.column("accuracy") == sorted(curve.column("accuracy"))
    (row,) = run("compare", CALLS, "-a", "nearest", "--per-class", 1, "--draws", 4).rows
    assert (row["size"], row["test_rows"]) == ("25", "867") and float(row["accuracy_sd"]) > 0


def width(row):
    return float(row["accuracy_high"]) - float(row["accuracy_low"])


def test_reshuffled_folds_are_no_new_evidence():
    options = "-a", "naive-bayes", "-a", "bag-match", "--folds", 2
    once, often = (run("compare", CALLS, *options, "--draws", n).rows for n in (1, 10))
    assert list(map(width, often)) == pytest.approx(list(map(width, once)), rel=0.1)
    assert float("".join(row["p_value"] for row in often)) > 0.05


def test_draws_that_are_all_alike_say_what_one_says():
    options = "--test", TEST, "--sizes", "all", "-a", "naive-bayes", "-a", "nearest"
    once, often = (run("compare", CALLS, *options, "--draws", n) for n in (1, 3))
    for name in "accuracy_low", "accuracy_high", "p_value":
        assert often.column(name) == once.column(name)


def test_draws_that_differ_widen_the_interval():
    (row,) = run("compare", CALLS, "-a", "nearest", "--per-class", 1, "--draws", 4).rows
    accuracy, rows = float(row["accuracy"]), int(row["test_rows"])
    by_rows = 1.96 * (accuracy * (1 - accuracy) / rows) ** 0.5
    by_draws = 3.18 * float(row["accuracy_sd"]) / 2
    assert width(row) / 2 == pytest.approx((by_rows**2 + by_draws**2) ** 0.5, rel=0.02)


def test_cross_validation_does_not_leak_through_selection():
    rng = random.Random(0)
    noise = [
        (rng.choice("ab"), " ".join(f"w{rng.randrange(900)}" for _ in range(20)))
        for _ in range(200)
    ]
    (row,) = run(
        "compare", "-a", "naive-bayes:select=chi2,top=40", stdin=table("label text", noise)
    ).rows
    assert float(row["accuracy"]) < 0.62


def test_tiny_classes_cross_validate():
    rows = table("label text", [("a", "one"), ("b", "two"), ("c", "three")])
    assert set(run("compare", stdin=rows).column("accuracy")) == {"0.0000"}
    assert "one labelled row" in refusal("compare", stdin="label\ttext\na\tone\n")


BAGS = [
    ("a", "cancel a call"),
    ("a", "cancel a call"),
    ("b", "Calling to cancel."),
    ("b", "my bill"),
    ("c", "it is"),
]


def test_stats_by_hand():
    Path("train.tsv").write_text(table("label text", BAGS))
    assert run("stats", "train.tsv").metrics == {
        "utterances": 5,
        "distinct_utterances": 4,
        "classes": 3,
        "words": 13,
        "words_per_utterance": 2.6,
        "unigram_types": 9,
        "bigram_types": 6,
        "trigram_types": 2,
        "bags": 2,
        "ambiguous_bags": 1,
        "ambiguous_bag_rows": 3,
    }
    against = run("stats", "--against", "train.tsv", stdin="the bills\nnew bill\n").metrics
    assert (against["bags_seen_share"], against["words_unseen_share"]) == (0.5, 0.75)
    assert run("stats", "--table", "classes", "train.tsv").column("cumulative_share") == [
        "0.4000",
        "0.8000",
        "1.0000",
    ]
    (top,) = run("stats", "--table", "terms", "--top", 1, "train.tsv").rows
    assert (top["term"], top["count"], top["chi2"]) == ("a", "2", "5.0000")


def test_audit_lists_conflicting_bags():
    (bag,) = run("audit", "--table", "bags", stdin=table("label text", BAGS)).rows
    assert (bag["bag"], bag["suggested"], bag["labels"]) == ("call cancel", "a", "a (2), b (1)")
    conflicts = [
        row
        for row in run("audit", stdin=table("label text", BAGS)).rows
        if row["issue"] == "conflict"
    ]
    assert [(row["text"], row["suggested"]) for row in conflicts] == [("Calling to cancel.", "a")]


def test_audit_knows_that_a_prompt_changes_what_yes_means():
    rows = table("label text prompt", [(ask, "yes", f"{ask}?") for ask in ("pay", "cancel")] * 8)
    assert not run("audit", "--context-column", "prompt", stdin=rows).rows


def test_audit_refuses_lists_that_are_all_empty():
    assert "is empty" in refusal("audit", stdin="label\ttext\n[]\thello\n[]\tgood morning\n")


def test_audit_puts_planted_errors_first():
    rows, wrong_at_the_top = read_rows(CALLS), []
    names = sorted({row["label"] for row in rows})
    for rng in map(random.Random, range(3)):
        planted = [(row["label"], row["text"], row["label"]) for row in rows]
        for index in rng.sample(range(len(rows)), 40):
            truth, text, _ = planted[index]
            planted[index] = rng.choice([name for name in names if name != truth]), text, truth
        found = run("audit", stdin=table("label text truth", planted)).rows
        scores = [row["score"] for row in found]
        assert scores == sorted(scores, reverse=True)
        wrong_at_the_top.append(sum(row["label"] != row["truth"] for row in found[:20]))
    assert sum(wrong_at_the_top) / 3 >= 17
