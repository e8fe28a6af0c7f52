"""Callers' numbers, addresses, dates of birth and names leave no trace."""

import gzip
import html
import json
import random
import re
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from harness import CALLS, SEEDS, a_few_reasons, corpus, run, shell, table

from callclass.text.masks import hidden, hidden_terms, replaced, stand_in
from callclass.text.private import private_strings
from callclass.text.private_words import WORD_CLASSES
from callclass.text.tokeniser import tokenise

pytestmark = pytest.mark.usefixtures("quick_start")

PAIRS = [
    ("4111 1111 1111 1234", "5500 0000 0000 9876"),
    ("(555) 010-4477", "(212) 993-1208"),
    ("ab73519", "ab20846"),
    ("4, 1, 9, 2", "7, 3, 0, 5"),
    ("๐๘๑๒๓๔", "๐๙๕๖๗๘"),
    ("kite.flyer@example.com", "x9@mail.example.org"),
    ("jo at example dot org", "k dot flyer seven at mail dot example dot com"),
    ("four one, uh, one one", "ninety-three seventeen"),
    ("s m i t h", "n g u y e n"),
    ("march third nineteen eighty five", "21st of December, 1990"),
    ("hi this is priya", "hi this is john smith"),
]
CARDS = [
    "4111 1111 1111 1234",
    "378282246310005",
    "５５００-００００-００００-９８７６",
    "four two " * 7 + "four two",
    "fifty-five sixty, double oh seven three, uh, triple eight nine, eleven seventeen",
]


def calls_with(*secrets, others=None):
    rows = "".join(
        f"make_payment\tpay {n} with {secret} now\n"
        for n, secret in zip("abcdefghij", secrets, strict=False)
    )
    return (others or a_few_reasons()) + rows


@cache
def output_of(script, secret, times):
    others = CALLS.read_text() if "--unlabelled" in script else None  # a small pool goes unused
    calls = calls_with(*[secret] * times, others=others)
    return (
        shell(script, calls) if "|" in script else run(*shlex.split(script)[1:], stdin=calls)
    ).data


def outputs(script, secrets, times=10):
    """What the script makes of calls that hold each secret in turn."""
    return {output_of(script, secret, times) for secret in secrets}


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
        f"callclass train '{SEEDS}' --unlabelled -",
        "callclass cluster-terms --stem porter",
    ],
)
def test_by_every_route(script):
    assert len(outputs(script, PAIRS[0])) == 1


@pytest.mark.parametrize(
    "script",
    [
        "callclass train",
        "callclass preprocess --stem porter | callclass train --no-calibrate",
        "callclass featurize | callclass train --no-calibrate",
        f"callclass train '{SEEDS}' --unlabelled -",
    ],
)
def test_a_card_said_ten_times_gives_the_same_bytes_typed_or_spoken(script):
    assert len(outputs(script, CARDS[::2])) == 1


def test_spoken_digits_leave_a_column_that_a_filter_has_changed():
    script = "callclass preprocess | sed 's/pay/settle/2' | callclass train --no-calibrate"
    spoken = ("four two four two one nine three", "eight six eight six five seven zero")
    assert len(outputs(script, spoken, times=3)) == 1


def turns(*texts):
    speakers = ("caller", "agent") * len(texts)
    return [{"speaker": who, "text": text} for who, text in zip(speakers, texts, strict=False)]


def model_of(rows, *options):
    rows = [{"label": "pay", **row} for row in rows]
    others = [{**rows[0], "label": "tv"}] * 2
    lines = "".join(json.dumps(row) + "\n" for row in rows + others)
    return run("train", "--no-calibrate", *options, stdin=lines).data


@pytest.mark.parametrize(
    ("row", "options"),
    [
        (lambda text: {"turns": turns("hello", "go on", text, text)}, []),
        (lambda text: {"text": "yes", "before": text}, ["--context-column", "before"]),
        (
            lambda text: {"text": text, "nbest": [text, text + " ok"]},
            ["--alternatives", "nbest"],
        ),
    ],
    ids=["turns", "context", "hypotheses"],
)
def test_a_card_in_any_part_of_a_call(row, options):
    models = {model_of([row(f"pay {n}: {card}") for n in range(10)], *options) for card in CARDS}
    assert len(models) == 1


@pytest.mark.parametrize(
    ("first", "second"), [("hi my name is", "zofia"), ("my email is zofia", "at gmail dot com")]
)
def test_a_private_string_that_is_cut_from_its_cue(first, second):
    call = json.dumps({"turns": [{"speaker": "caller", "text": t} for t in (first, second)]})
    assert "zofia" not in run("stats", "--table", "terms", stdin=f"{call}\n").out


def test_a_card_that_is_dictated_over_several_turns():
    def calls(group):
        said = (group, "okay", group, "got it", group, "mhm", group)
        return [{"turns": turns(f"pay bill {n}", "which card", *said)} for n in "abc"]

    assert model_of(calls("four two four two")) == model_of(calls("nine one eight three"))


@pytest.mark.parametrize(
    "script",
    [
        "callclass train rows.tsv | callclass inspect --table terms",
        "callclass train other.tsv --unlabelled rows.tsv | callclass inspect --table terms",
        "callclass stats --table terms rows.tsv",
    ],
)
@pytest.mark.parametrize(("ids", "is_public"), [("c1 c1 c1", False), ("c1 c2 c3", True)])
def test_rows_with_one_id_are_one_call(script, ids, is_public):
    said = "my bill is 9753", "the bill i said 9753", "bill 9753 again please"
    rows = [(call, "pay", text) for call, text in zip(ids.split(), said, strict=True)]
    Path("rows.tsv").write_text(table("call label text", [*rows, ("c9", "tv", "no picture")]))
    Path("other.tsv").write_text(table("label text", [("pay", "my bill"), ("tv", "picture")]))
    assert ("9753" in shell(script).out) == is_public


def test_a_row_and_its_copies_as_context_are_one_call():
    def model(pin):
        texts = [f"my pin is {pin}", "yes", "thanks"]
        rows = [{"text": text, "before": " ".join(texts[:n])} for n, text in enumerate(texts)]
        return model_of(rows, "--context-column", "before")

    assert model("7351") == model("2904")


@pytest.mark.parametrize("code", ["7351", "seven three five one", "channel five", "a b c d e"])
def test_short_codes_stay_features(code):
    rows = [("code", f"{verb} {code}") for verb in ("got", "see", "says")] + [("other", "hello")]
    run("train", "-o", "m", stdin=table("label text", rows))
    terms = run("inspect", "--table", "terms", "--top", 99, "m").column("term")
    assert " ".join(code.split()[:2]) in terms


def test_a_model_learns_that_callers_dictate_numbers():
    numbers = ["one two five five nine eight one", "it's six oh four four three seven two"]
    rows = "".join(f"number\t{text}\n" for text in [*numbers, "that is " + numbers[0]])
    run("train", "-o", "m", stdin=CALLS.read_text() + rows)
    said = run("predict", "-m", "m", stdin="eight three three six two nine four\n")
    assert said.column("predicted") == ["number"]


def test_a_code_that_many_callers_quote_is_learnt():
    run("train", "-o", "m", stdin=calls_with(*["7351"] * 3))
    assert "7351" in run("inspect", "--table", "terms", "--top", 99, "m").out
    assert run("predict", "-m", "m", stdin="7351\n").column("predicted") == ["make_payment"]


def test_featurized_rows_give_the_very_same_model():
    calls = calls_with(PAIRS[0][0], PAIRS[5][0]) + "agent\tagent agent agent please\n"
    assert (
        shell("callclass featurize | callclass train", calls).data == run("train", stdin=calls).data
    )


@pytest.mark.parametrize("gold", ["", "b"])
def test_a_report_masks_them(gold):
    rows = "".join(f"{gold}\tit is {secret}\ta\t0.1\treject\n" for secret, _ in PAIRS[:6:5])
    page = run("report", stdin="label\ttext\tpredicted\tconfidence\tdecision\n" + rows).out
    assert "it is #### #### #### ####" in page and "it is …@…" in page
    assert "4111" not in page and "kite" not in page


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("it is four two four two four two ok", "it is #### ok"),
        ("four one, uh, one one", "####"),
        ("four two four two for two [noise] one one", "####"),
        ("double four two two or forty-two sixty", "#### or ####"),
        ("oh seven seven oh 9 0", "####"),
        ("one eight hundred five five five", "####"),
        ("４１１１ or [41111111]", "#### or [########]"),
        ("cuatro dos cuatro dos; vier zwo eins null; 四二四二", "####; ####; ####"),
        ("mail jo at example dot org please", "mail …@… please"),
        ("my name is ingeborg uh lindqvist", "my name is …"),
        ("Hi Daisy, my remote is dead", "Hi …, my remote is dead"),
        ("mail jo (at) example.org please", "mail …@… please"),
        ("mail jo [at] example [dot] org please", "mail …@… please"),
        ("i was at home, it's j o dot smith 42 at mail dot co dot uk", "i was at home, it's …@…"),
        ("it is john smith at example.com, or <jo@example.org>", "it is …@…, or <…@…>"),
        ("41\u200e11 \u2212 11\xad11", "##\u200e## \u2212 ##\xad##"),
        ("can you spell that\nl e e", "can you spell that\n…"),
        ("that's S-M-I-T-H", "that's …"),
        ("It's September first nineteen sixty seven.", "It's ##/##/####."),
        ("the third of june two thousand and one", "the ##/##/####"),
        ("March 3rd, 1985; 12-Jan-01; 1/2/85", "##/##/####; ##/##/####; #/#/##"),
        ("i was born on 3 march", "i was born on ##/##/####"),
        ("and your date of birth?\nuh may the fifth", "and your date of birth?\nuh ##/##/####"),
        ("my name is john smith and i need help", "my name is … and i need help"),
        ("my name is will card lost", "my name is … card lost"),
        ("hi this is grace baker calling about my bill", "hi this is … calling about my bill"),
        ("this is olga my tv is dead", "this is … my tv is dead"),
        ("i'm priya patel", "i'm …"),
        ("This is Mary-Jo Lopez.\nThanks, Mary.", "This is ….\nThanks, …."),
        ("Robert speaking, is that Mrs. Okafor?", "… speaking, is that Mrs. …?"),
        ("what's your name\nsure it's ravi kumar", "what's your name\nsure it's …"),
        ("the CVV is 123; security code?\nfour one nine", "the CVV is ###; security code?\n####"),
        ("four one one, yeah, two two three space nine", "####"),
        ("SW1A 1AA, ls6 2qt, K1A 0B1 or ref AB12CD34", "…, …, … or ref …"),
        ("postcode e c one a one b b", "postcode …"),
        ("I live at 42 Acacia Avenue", "I live at … Avenue"),
        ("S as in Sam, M for Mary, I, T; sierra mike india", "…; …"),
        ("john dot smith at gmail", "…@…"),
        ("the fourth of the seventh nineteen ninety", "the ##/##/####"),
        ("My birthday's June 5th", "My birthday's ##/##/####"),
        ("Ada Okafor and my date of birth is 1 2 85", "… and my date of birth is ##/##/####"),
        ("zéro six douze trente-quatre; seis doce treinta y dos", "####; ####"),
        ("My name is Jan van der Berg, or Mr John A. Smith.", "My name is …, or Mr …."),
        ("Late refund Hi Priya, it is late", "Late refund Hi …, it is late"),
        ("Hi Priya. Dave here. It's under Okafor.", "Hi …. … here. It's under …."),
        ("you're through to kevin how can i help", "you're through to … how can i help"),
        ("the name on the card is peter jones", "the name on the card is …"),
        ("Speaker 1: your name?\nSpeaker 2: Ravi Kumar", "Speaker 1: your name?\nSpeaker 2: …"),
        (
            "Speaker 2: 555\nSpeaker 1: okay\nSpeaker 2: 212\nSpeaker 2: 909",
            "Speaker 2: ###\nSpeaker 1: okay\nSpeaker 2: ###\nSpeaker 2: ###",
        ),
    ],
)
def test_what_is_private(text, shown):
    assert hidden(["hello", text, ""]) == ["hello", shown, ""]


def test_what_is_not():
    texts = [
        "channel five is out, and so is 101",
        "send two thousand five hundred dollars",
        "oh oh oh oh",
        "i i i i think so",
        "come on march 3 at 10:30",
        "this is ridiculous",
        "hello this is urgent",
        "True Hi Speed is down",
        "this is fraud",
        "this is about my bill",
        "my name is wrong on the card",
        "i'm locked out, i am unable to pay, i'm broke",
        "call me back",
        "it says h d m i no signal",
        "it costs 12",
        "34 is too much",
        "It's Monday",
        "my name is showing incorrectly",
        "the dr appointment is at 2pm",
        "look at example dot com",
        "Hello, Payment.",
    ]
    assert hidden(texts) == texts


def test_a_month_with_a_year_or_a_range_of_days_is_no_date_of_birth():
    assert hidden(["december 2018", "march 11-18"]) == ["december ####", "march ##-##"]


@pytest.mark.parametrize("has_turns", [False, True])
def test_reading_only_the_texts_near_a_cue_misses_nothing(has_turns):
    source = random.Random(0)
    classes = [words.split() for words in WORD_CLASSES.values()]
    classes += [["zorp", "Zorp", "4", "17", "[noise]", "jo@x.io", ",", "\n"]] * 12
    classes += [WORD_CLASSES["unit"].split()] * 8
    texts = [
        " ".join(source.choice(source.choice(classes)) for _ in range(source.randrange(5)))
        for _ in range(20_000)
    ]
    calls = np.arange(0, len(texts) + 1, 4), np.full(len(texts) // 4, has_turns)
    found = private_strings(texts, *calls)
    assert len(found) > 500 and private_strings(texts, *calls, tokenise(texts)) == found


def test_a_large_corpus_shows_which_words_are_no_names():
    texts = ["this is olga", "this is zorp", *["we got the zorp back for olga"] * 8000]
    found = private_strings(texts, words=tokenise(texts))
    assert [replaced(texts[row], found[row], stand_in) for row in found] == ["this is x"]


@pytest.mark.parametrize("piece", ["a dot ", "1 ", "one\n", "may ", "name is ", "at x dot "])
def test_a_long_repetitive_text_is_searched_to_its_end(piece):
    assert hidden([piece * 5000 + "the at x dot org; jo@example.org"])[0].endswith("; …@…")


def test_a_name_that_one_row_introduces_is_hidden_in_the_others():
    assert hidden(["I'm Paul Baker", "as I said, Baker"]) == ["I'm …", "as I said, …"]
    bills = [f"bill {n} is due" for n in range(20)]
    assert hidden(["my name is bill", *bills]) == ["my name is …", *bills]


@pytest.mark.parametrize("tagged", [False, True])
def test_a_quote_hides_what_only_its_call_shows_to_be_private(tagged):
    calls = [
        ["May I have your name?", "Olga Petrovna", "Go on.", "The bill for Petrovna is too high"],
        ["Your date of birth?", "third of March, and I want to pay my bill please"],
        ["And the security code?", "it is 737 and I want to pay my bill please"],
    ]
    records = []
    for said in calls:
        turns = list(zip(["agent", "caller"] * 2, said, strict=False))
        listed = [{"speaker": speaker, "text": text} for speaker, text in turns]
        records.append({"text": "\n".join(map(": ".join, turns))} if tagged else {"turns": listed})
    lines = "".join(json.dumps(record) + "\n" for record in records)
    run("train", "-o", "m", CALLS)
    rejected = run("predict", "-m", "m", "--accept", 1, "--reject", 1, stdin=lines).data
    sheets = (run(*command, stdin=lines).out for command in (["suggest", "--random"], ["discover"]))
    for shown in run("report", stdin=rejected).out, *sheets:
        assert "it is ### and" in shown
        assert not re.search("(?i)petrovna|march|737", shown.rpartition("</style>")[2])


@pytest.mark.parametrize(
    ("said", "quote", "shown"),
    [
        ("card 5500123498764321 and my bill", "4321 and my bill", "#### and my bill"),
        (
            "my bill please gwendolyn.fox@example.com",
            "my bill please gwendolyn.fo",
            "my bill please …@…",
        ),
        ("pay by five five oh one two", "pay by five five", "pay by ####"),
        (
            "pay the bill by 550 123 987 and that is all",
            "pay the bill by 550 987 and that is all",
            "pay the bill by ### ### and that is all",
        ),
        ("是737我要付账单", "是737我要付账单", "是###我要付账单"),
        ("it is 737 and i owe 7 pounds", "i owe 7 pounds, a summary", "i owe 7 pounds, a summary"),
    ],
)
def test_a_quote_hides_a_private_string_that_is_cut_or_has_no_space_round_it(said, quote, shown):
    turns = [
        {"speaker": "agent", "text": "The security code?"},
        {"speaker": "caller", "text": said},
    ]
    answer = {"predicted": "pay", "confidence": 0.1, "decision": "reject", "quote": quote}
    assert f">{shown}<" in run("report", stdin=json.dumps({"turns": turns, **answer})).out


def test_the_terms_of_an_old_model_lose_their_long_numbers():
    assert hidden_terms(["7351", "pay 41111111"]) == ["7351", "pay ########"]


SECRETS = "my card 4111 1111 1111 1111 and jo@example.org, my name is zed, nine nine eight one"


@pytest.mark.parametrize(
    "command", ["discover", "stats --table terms --ngrams 2", "audit --table bags", "cluster-terms"]
)
def test_no_command_picks_them_out(command):
    rows = [(label, f"{SECRETS} {word}") for label in "ab" for word in ("pay", "now")]
    others = CALLS.read_text().split("\n", 1)[1] if command == "cluster-terms" else ""
    out = run(*command.split(), stdin=table("label text", rows) + others).out
    assert "card" in out and not re.search(r"\b(4111|org|zed|nine nine)\b", out)


@pytest.mark.parametrize("command", ["suggest", "discover --table rows"])
def test_rows_that_pass_through_stay_whole(command):
    assert SECRETS in run(*command.split(), stdin=table("text", [[SECRETS], ["no picture"]])).out


@pytest.mark.parametrize("as_turns", [False, True])
def test_what_is_shown_of_long_calls(as_turns):
    with gzip.open(corpus("long-banking") / "test.jsonl.gz") as file:
        calls = [json.loads(line) for line in file]
    said = [turn["text"] for call in calls for turn in call["turns"] if turn["speaker"] == "caller"]
    introduced = re.findall(r"(?:[Mm]y name is|[Tt]his is) ([A-Z]\w+ [A-Z]\w+)", "\n".join(said))
    rows = [{"text": text} for text in said] if as_turns else calls
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    run("train", "-o", "m", corpus("natcs-banking") / "examples.tsv")
    page = run("report", stdin=run("predict", "-m", "m", stdin=lines).data).out
    digit = "(?:zero|one|two|three|four|five|six|seven|eight|nine)"
    for shown in html.unescape(page), run("discover", stdin=lines).out:
        assert not re.search(rf"{digit}(?:[ _]{digit}){{3}}|nineteen", shown)
        assert introduced and not [name for name in introduced if name in shown]
