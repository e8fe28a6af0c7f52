"""Turns, however they are spelt, and whether they come as JSON text or as values."""

import json

import pytest
from harness import run

from callclass.records.call_lists import parse_hypotheses, parse_turns
from callclass.records.json_text import MAX_DEPTH, too_deep

SPELLINGS = [
    ([{"speaker": "caller", "text": "hi", "start": 1.5}], (["caller"], ["hi"])),
    ([{"speaker": "Ann", "text": "hi", "ROLE": "agent"}], (["Ann (agent)"], ["hi"])),
    (
        [{"speaker": 0, "text": "my role"}, {"Speaker": 1, "Text": 7}],
        (["0", "1"], ["my role", "7"]),
    ),
    ([{"role": "user", "content": "hi"}, "yes", {}], (["user", "", ""], ["hi", "yes", ""])),
    ([{"speaker": "", "text": "Agent: hi"}], (["Agent"], ["hi"])),
    ([{"speaker": "caller", "text": "\ud83d"}], (["caller"], ["\ud83d"])),
    ([{"participant": "agent", "text": "hi"}], (["agent"], ["hi"])),
    (["Agent: hi\nCustomer: my bill"], (["Agent", "Customer"], ["hi", "my bill"])),
    ([], ([], [])),
]


@pytest.mark.parametrize(("turns", "expected"), SPELLINGS)
def test_spellings_of_turns(turns, expected):
    assert parse_turns(turns) == parse_turns(json.dumps(turns)) == expected


@pytest.mark.parametrize("turn", [None, True, ["hi"], {"words": "hi"}, {"text": ["hi"]}])
def test_what_is_no_turn(turn):
    for turns in [turn], json.dumps([turn]):
        with pytest.raises(ValueError, match="neither a string nor an object"):
            parse_turns(turns)


def test_hypotheses_go_by_their_scores_if_all_have_one():
    scored = [{"text": "a", "score": -2}, {"Transcript": "b", "confidence": 1}]
    assert parse_hypotheses(scored) == (["b", "a"], [0, -2])
    assert parse_hypotheses([*scored, "c"]) == (["a", "b", "c"], [0, 0, 0])


def test_a_path_may_lead_into_the_turns():
    call = json.dumps({"turns": [{"speaker": "agent", "text": "Hello"}, {"text": "My bill"}]})
    done = run("preprocess", "--text-column", "turns.1.text", stdin=call + "\n")
    assert json.loads(done.out)["tokens"] == "my bill"


def test_many_turns_are_not_deep_and_do_not_hide_what_is():
    turns = [{"text": "}, {"}] * (2 * MAX_DEPTH)
    deep = json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert not too_deep(json.dumps({"turns": turns}))
    assert too_deep(json.dumps({"turns": turns, "more": deep}))
