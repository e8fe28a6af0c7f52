"""Callers' numbers and addresses leave no trace."""

import pytest
from harness import CALLS, SEEDS, run, shell

PAIRS = [
    ("4111 1111 1111 1234", "5500 0000 0000 9876"),
    ("(555) 010-4477", "(212) 993-1208"),
    ("ab73519", "ab20846"),
    ("4, 1, 9, 2", "7, 3, 0, 5"),
    ("๐๘๑๒๓๔", "๐๙๕๖๗๘"),
    ("kite.flyer@example.com", "x9@mail.example.org"),
]


def calls_with(*secrets):
    rows = "".join(
        f"make_payment\tpay {n} with {secret} now\n"
        for n, secret in zip("abc", secrets, strict=False)
    )
    return CALLS.read_text() + rows


@pytest.mark.parametrize("pair", PAIRS)
def test_another_of_the_same_shape_gives_the_same_bytes(pair):
    assert len({run("train", "-a", "bag-match", stdin=calls_with(s, s)).data for s in pair}) == 1
    assert len({run("train", "--no-calibrate", stdin=calls_with(s)).data for s in pair}) == 1


@pytest.mark.parametrize(
    "script",
    [
        "callclass preprocess | callclass train --no-calibrate",
        "callclass featurize | callclass train --no-calibrate",
        "callclass preprocess | cut -f 1,3 | callclass train --no-calibrate",
        "callclass preprocess | sed 's/now\\ttok/soon\\ttok/' | callclass train --no-calibrate",
        f"callclass train '{SEEDS}' --unlabelled - 2>/dev/null",
        "callclass cluster-terms --stem porter",
    ],
)
def test_by_every_route(script):
    assert len({shell(script, calls_with(secret)).data for secret in PAIRS[0]}) == 1


def test_a_code_that_many_callers_quote_is_learnt():
    run("train", "-o", "m", stdin=calls_with(*["7351"] * 3))
    assert "7351" in run("inspect", "--table", "terms", "--top", 99, "m").out
    assert run("predict", "-m", "m", stdin="7351\n").column("predicted") == ["make_payment"]


def test_featurized_rows_give_the_very_same_model():
    calls = calls_with(PAIRS[0][0], PAIRS[-1][0]) + "agent\tagent agent agent please\n"
    assert (
        shell("callclass featurize | callclass train", calls).data == run("train", stdin=calls).data
    )


@pytest.mark.parametrize("gold", ["", "b"])
def test_a_report_masks_them(gold):
    rows = "".join(f"{gold}\tit is {secret}\ta\t0.1\treject\n" for secret, _ in PAIRS[::5])
    page = run("report", stdin="label\ttext\tpredicted\tconfidence\tdecision\n" + rows).out
    assert "it is #### #### #### ####" in page and "it is …@…" in page
    assert "4111" not in page and "kite" not in page
