"""discover, and learning from the labels' names. Floors are near the measured figures."""

import csv
import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import (
    CALLS,
    DAY,
    EXAMPLES,
    SEEDS,
    TEST,
    accuracy_of,
    corpus,
    read_rows,
    refusal,
    run,
    table,
)
from scipy.optimize import linear_sum_assignment

import callclass
from callclass.clustering.merging import merged
from callclass.data.calls import Calls
from callclass.learning import discover
from callclass.learning.group_names import name_groups
from callclass.text.label_words import words_of_labels

REQUESTS = {
    "card": ["lost my card", "card was stolen", "card is lost", "stolen card", "lost card again"],
    "bill": ["pay my bill", "bill payment is due", "pay the bill", "bill is due", "bill payment"],
    "move": ["moving house", "new address for my house", "moving address", "new house address"],
}
OPENINGS = ["", "hello", "um", "yes hi", "so", "well"]
ENDINGS = ["", "please", "today", "thanks", "now"]


def made_up(sizes):
    rng = random.Random(0)
    return [
        (label, " ".join(map(rng.choice, (OPENINGS, REQUESTS[label], ENDINGS))).strip())
        for label, size in zip(REQUESTS, sizes, strict=True)
        for _ in range(size)
    ]


def matched(rows):
    """Accuracy by the best one-to-one matching. A row that fits nowhere is wrong."""
    pairs = Counter((row["discovered"], row["label"]) for row in rows if row["discovered"])
    found, true = (sorted({pair[side] for pair in pairs}) for side in (0, 1))
    counts = np.array([[pairs[group, label] for label in true] for group in found])
    return counts[linear_sum_assignment(-counts)].sum() / len(rows)


@pytest.fixture
def pool():
    Path("pool").write_text(table("label text", [*made_up([150, 90, 60]), ("", "zzyzx")]))
    return Path("pool")


def test_the_sheet_has_true_volumes_and_trains_a_router(pool):
    run("discover", "-n", 3, pool, "-o", "sheet.tsv")
    *sheet, leftover = read_rows(Path("sheet.tsv"))
    assert list(leftover) == ["label", "calls", "share", "keywords", "text"]
    assert (leftover["label"], leftover["text"]) == ("", "zzyzx")
    assert [int(row["calls"]) for row in sheet] == [150] * 3 + [90] * 3 + [60] * 3
    assert float(sheet[0]["share"]) == pytest.approx(150 / 301, abs=1e-4)
    for row, word in zip(sheet[::3], ["card", "bill", "house"], strict=True):
        assert word in row["label"].split("_") and word in row["keywords"].split()
    run("train", "sheet.tsv", "--unlabelled", pool, "-o", "m")
    answer = run("predict", "-m", "m", stdin="somebody has stolen my card\n").rows[0]
    assert answer["predicted"] == sheet[0]["label"]


def test_rows_keep_their_columns_and_order(pool):
    rows = run("discover", "-n", 3, "--table", "rows", pool).rows
    assert matched(rows) == 300 / 301 and rows[-1]["discovered"] == ""
    assert [{"label": row["label"], "text": row["text"]} for row in rows] == read_rows(pool)


def test_a_sample_gives_scaled_volumes_and_still_labels_every_row(monkeypatch):
    monkeypatch.setattr(discover, "MOST_TEXTS", 200)
    labels, texts = zip(*made_up([1500, 900, 600]), strict=True)
    found = discover.discover(Calls.of(list(texts)), 3)
    assert [reason.calls for reason in found.reasons] == pytest.approx([1500, 900, 600], rel=0.25)
    assert found.reason_of_row.tolist() == list(map(list(REQUESTS).index, labels))


def test_whole_calls_go_by_the_need():
    rng = random.Random(0)

    def call(label, need):
        said = [
            rng.choice(["good morning how are you doing", "hello can you hear me all right"]),
            f"my account number is {rng.randrange(10**8)}",
            need,
            rng.choice(["goodbye then", "great have a lovely afternoon"]),
        ]
        turns = [{"speaker": "caller", "text": text} for text in said]
        return json.dumps({"label": label, "turns": turns}) + "\n"

    calls = "".join(call(*row) for row in made_up([80, 60, 40]))
    assert matched(run("discover", "-n", 3, "--table", "rows", stdin=calls).rows) > 0.97
    assert not any("account" in row["text"] for row in run("discover", stdin=calls).rows)


def test_a_model_leaves_only_what_it_lacks(model):
    sheet = run("discover", "-m", model, EXAMPLES / "day.jsonl").rows
    ((name, calls),) = volumes(sheet).items()
    assert "mobile" in name and 14 < calls < 25
    assert sum({row["label"]: row["share"] for row in sheet}.values()) < 0.25


def test_small_talk_in_the_example_calls_makes_no_reason():
    folder = EXAMPLES / "whole-calls"
    calls = run("convert", folder / "january").data
    rows = run("discover", "--table", "rows", stdin=calls).rows
    with (folder / "dispositions.csv").open() as file:
        labels = {call: re.search(r"\w*_\w*|$", label)[0] for call, label in csv.reader(file)}
    assert matched([row | {"label": labels[row["call"]]} for row in rows]) > 0.7
    said = Counter(turn["text"].lower() for row in rows for turn in row["turns"])
    assert max(said[text.lower()] for text in run("discover", stdin=calls).column("text")) < 3


def test_transcripts_with_no_turns_or_punctuation_go_by_the_need():
    rng, words = random.Random(0), [f"w{a}{b}" for a in "abcdefghijklmno" for b in "abcdefghijklm"]

    def talk():
        return " ".join(rng.choices(words, k=rng.randrange(40, 120)))

    rows = [(label, f"{talk()} i need help {need} {talk()}") for label, need in made_up([60] * 3)]
    sheet = run("discover", "-n", 3, stdin=table("label text", rows)).rows
    shown = [row["text"] for row in sheet if row["label"]]
    assert max(map(len, shown)) < 200
    assert all(any(word in text for text in shown) for word in ("card", "bill", "house"))


def test_a_request_that_many_say_word_for_word_is_not_routine():
    needs = ["I need to pay my bill"] * 30 + ["I want to cancel the plan"] * 20
    talk = [f"well it rained for {n} days" for n in range(10, 60)]
    calls = whole_calls(*zip(needs, talk, strict=True))
    assert volumes(run("discover", stdin=calls).rows) == {"pay_my_bill": 30, "cancel_the_plan": 20}


def test_names_and_keywords_hold_nothing_private():
    texts = [f"{opening} refund 4111111111111111 to jo@example.org" for opening in OPENINGS]
    for row in run("discover", stdin="\n".join(texts)).rows:
        assert not any(part in row["label"] + row["keywords"] for part in ("411", "jo", "example"))


@pytest.mark.parametrize("texts", [["one"], ["same"] * 9, ["a", "b", "c"], ["?", "x y"]])
def test_tiny_pools_lose_no_row(texts):
    for count in [], ["-n", 5]:
        rows = run("discover", "--table", "rows", *count, stdin="\n".join(texts)).rows
        assert [row["text"] for row in rows] == texts


@pytest.mark.parametrize("guess", ["cluster", "topics"])
def test_other_words_for_it_point_to_it(guess):
    assert "'discover'" in refusal(guess, status=2)


def test_merging_takes_the_cheapest_pair_and_spares_large_groups():
    means = np.array([[0.0], [1.0], [2.1], [3.3]])
    sizes = np.array([100.0, 100, 1, 1])
    # The costs are 1 x 50 ** 0.5, 1.21 x 0.99 ** 0.5 and 1.44 x 0.5 ** 0.5.
    assert merged(means * sizes[:, None], sizes, 3).tolist() == [0, 1, 2, 2]


def test_the_words_of_labels():
    spoken = dict.fromkeys(["book", "flight", "card", "pin", "not", "on"], 5)
    words = {
        "card_arrival": "card arrival",
        "CheckAccountBalance": "check account balance",
        "change-PIN": "change pin",
        "bookflight": "book flight",
        "notification": "notification",
        "C17": "",
        "42": "",
    }
    assert words_of_labels(list(words), spoken) == list(words.values())


def test_names_help_and_codes_do_nothing():
    seeds = table("label text", [("LostCard", "it has gone"), ("pay_bill", "lost track of it")])
    for options, expected in ([], "LostCard"), (["--no-names"], "pay_bill"):
        run("train", *options, "-o", "m", stdin=seeds)
        assert run("predict", "-m", "m", stdin="lost card\n").rows[0]["predicted"] == expected
    coded = table("label text", ((f"C{n}", row["text"]) for n, row in enumerate(read_rows(SEEDS))))
    assert run("train", stdin=coded).data == run("train", "--no-names", stdin=coded).data
    papers = ["train", SEEDS, "-a", "naive-bayes"]
    assert run(*papers).data == run(*papers, "--no-names").data


def test_names_in_another_script_are_left_out():
    data = table("label text", [("pay_bill", "оплатить счёт"), ("picture", "нет изображения")])
    assert run("train", stdin=data).data == run("train", "--no-names", stdin=data).data


def test_a_list_of_reasons_is_enough_to_start():
    rows = read_rows(CALLS)
    reasons, texts = sorted({row["label"] for row in rows}), [row["text"] for row in rows]
    Path("reasons").write_text("\n".join(["label", *reasons]))
    Path("pool").write_text("\n".join(texts))
    run("train", "reasons", "--unlabelled", "pool", "-o", "m")
    assert accuracy_of(callclass.load("m")) > 0.45
    answers = run("predict", "-m", "m", TEST).rows
    assert "accept" not in {row["decision"] for row in answers}
    callclass.train(None, reasons, unlabelled=texts).save("same")
    assert Path("same").read_bytes() == Path("m").read_bytes()
    refusal("train", "reasons", "--no-names")


def test_on_a_corpus():
    rows = run("discover", "--table", "rows", corpus("natcs-insurance") / "turns.tsv").rows
    assert matched(rows) > 0.77


def test_a_sheet_supports_no_confidence_and_no_threshold():
    run("discover", DAY, "-o", "sheet.csv")
    assert "typical calls of a sheet" in run("train", "sheet.csv", "-o", "m").err
    assert "accept" not in run("predict", "-m", "m", TEST).column("decision")
    run("train", CALLS, "sheet.csv", "-o", "m")
    assert "accept" in run("predict", "-m", "m", TEST).column("decision")
    run("suggest", "-n", 150, TEST, "-o", "round.csv")
    run("train", SEEDS, "-o", "m")
    for sheet in "sheet.csv", "round.csv":
        assert (
            "at random"
            in run("calibrate", "-m", "m", sheet, "--target-precision", 0.8, status=1).err
        )


def whole_calls(*requests):
    def turns(said):
        prompts = "How can I help you?", "Is there anything else I can help you with?"
        for prompt, text in zip(prompts, said, strict=False):
            yield from ({"speaker": "agent", "text": prompt}, {"speaker": "caller", "text": text})

    return "".join(json.dumps({"turns": list(turns(said))}) + "\n" for said in requests)


def volumes(sheet, column="calls"):
    return {row["label"]: int(row[column]) for row in sheet if row["label"]}


@pytest.mark.parametrize("are_whole", [False, True])
def test_the_order_of_rows_makes_no_difference(are_whole):
    texts = [row["text"] for row in read_rows(CALLS)[:300]]
    texts += [text.upper() for text in texts[:50]]
    lines = whole_calls(*zip(texts)).splitlines() if are_whole else texts
    orders = lines, lines[::-1], random.Random(0).sample(lines, len(lines))
    assert len({run("discover", stdin="\n".join(order)).data for order in orders}) == 1


def test_repeated_texts_are_reasons_whether_counted_or_written_out():
    counts = {"agent": 500, "pay my bill": 300, "billing": 200, "hello": 100}
    counted = run("discover", "--weight-column", "n", stdin=table("text n", counts.items()))
    assert volumes(counted.rows) == {"agent": 500, "pay_my_bill": 300, "billing": 200}
    assert counted.data == run("discover", stdin="\n".join(Counter(counts).elements())).data
    assert "weight 0" in refusal("discover", "--weight-column", "n", stdin="text\tn\nagent\t0\n")


@pytest.mark.parametrize(
    "wrappers",
    [
        ["{}\nSent from my phone", "{}\nMit freundlichen Grüßen\nVertrieb Nord", "{}"],
        ['<div style="color: red">{}&nbsp;</div>', "<p>Dear support team,<br>{}</p>"],
    ],
)
def test_signatures_and_markup_change_nothing(wrappers):
    texts = [row["text"] for row in read_rows(CALLS)]
    wrapped = [wrappers[row % len(wrappers)].format(text) for row, text in enumerate(texts)]
    assert callclass.discover(wrapped).labels == callclass.discover(texts).labels


def test_a_name_is_a_phrase_that_is_said_and_unlike_the_others():
    groups = [
        [("um check my balance 12", 1), ("Ann here, check my balance nineteen", 1)],
        [("balance check", 5), ("balance", 1)],
        [("pagar la factura", 9), ("quiero pagar la factura hoy", 1)],
    ]
    names = [name for name, _ in name_groups(groups, ["", "", ""])]
    assert names == ["check_my_balance", "balance", "pagar_la_factura"]


def test_reasons_keep_the_names_of_an_earlier_sheet(pool):
    old = [("Cards", text) for text in REQUESTS["card"][:3]] + [("Gone", "no picture on the tv")]
    Path("old.tsv").write_text(table("label text", old))
    found = volumes(run("discover", "-n", 3, "--names", "old.tsv", pool).rows)
    assert found["Cards"] == 150 and "Gone" not in found and len(found) == 3


def test_discovery_within_each_value():
    rows = [("a", "agent")] * 30 + [("a", "pay my bill")] * 20 + [('["a", "b"]', "refund")] * 10
    given = table("queue text", rows)
    sheet = run("discover", "--by", "queue", stdin=given).rows
    assert volumes(sheet) == {"a/agent": 30, "a/pay_my_bill": 20, "a/refund": 10, "b/refund": 10}
    cells = run("discover", "--by", "queue", "--table", "rows", stdin=given).column("discovered")
    assert json.loads(cells[-1]) == ["a/refund", "b/refund"]


@pytest.mark.parametrize(
    "openings",
    [
        ["I would like some help because"],
        ["I need to say", "I would like help", "I want this fixed", "I'm calling", "Can you help"],
    ],
)
def test_later_requests_are_counted_apart_from_calls(openings):
    card, bill = (
        [f"{openings[(a + b) % len(openings)]} {said[a]} {ENDINGS[b]}" for a, b in np.ndindex(5, 5)]
        for said in (REQUESTS["card"], REQUESTS["bill"])
    )
    calls = whole_calls(*zip(card), *zip(bill), *zip(card, bill, strict=True))
    sheet = run("discover", "-n", 2, stdin=calls).rows
    assert list(volumes(sheet).values()) == [50, 25]
    assert list(volumes(sheet, "requests").values()) == [50, 50]


def test_the_page_masks_and_escapes():
    texts = ["refund 4111111111111111 <img src=x>"] * 30 + ["pay my bill"] * 9 + ["zzyzx"]
    run("discover", "-o", "why.html", stdin="\n".join(texts))
    page = Path("why.html").read_text()
    assert "75.0%" in page and "<b>2.5%</b>fit nowhere" in page and "The next step" in page
    assert "4111" not in page and "<img" not in page and "&lt;img" in page
    refusal("discover", "--table", "rows", "-o", "why.html", stdin="a", status=2)


def test_a_folder_is_shown_the_pipeline():
    Path("my calls").mkdir()
    assert "callclass convert 'my calls' | callclass discover" in refusal("discover", "my calls")


def test_the_api_gives_the_same(pool):
    found = callclass.discover([row["text"] for row in read_rows(pool)])
    assert {r.name: r.calls for r in found.reasons} == volumes(run("discover", pool).rows)
    assert found.labels == run("discover", "--table", "rows", pool).column("discovered")


def test_weights_that_are_shares_give_those_shares():
    rows = "text\tn\n" + "".join(f"{t}\t{n}\n" for t, n in [("agent", 0.75), ("pay my bill", 0.25)])
    rows += rows.partition("\n")[2] * 49
    shares = run("discover", "--weight-column", "n", stdin=rows).column("share")
    assert shares == ["0.7500", "0.2500"]
