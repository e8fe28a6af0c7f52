"""`convert` loses, merges and invents no call, and gives each turn its speaker and its place."""

import time
from pathlib import Path

import pytest
from harness import refusal, run
from transcript_samples import BILL, lines, saved, turns

DIALOGUE = "Agent: hello\nCaller: my bill\n"


def speech(content, *options):
    return [[turn[:2] for turn in call] for call in turns(run("convert", *options, stdin=content))]


@pytest.mark.parametrize(
    "tag",
    ["[{}] ", "{} (Desk 2): ", "Desk ({}): ", "**{}:** ", "**{}**: ", "<{}> ", "[00:01] [{}] "],
)
def test_a_speaker_tag_gives_the_speaker(tag):
    content = f"{tag.format('Agent')}hello there\n[laughs] yes\n{tag.format('Customer')}my bill\n"
    assert speech(content) == [[("agent", "hello there [laughs] yes"), ("caller", "my bill")]]


@pytest.mark.parametrize(
    ("tags", "speakers"),
    [
        ("SPEAKER_00 SPEAKER_01", "SPEAKER_00 SPEAKER_01"),
        ("spk_0 spk_1 spk_0", "spk_0 spk_1 spk_0"),
        ("AGENT CUSTOMER", "agent caller"),
        ("agent: guest:", "agent guest"),
    ],
)
def test_a_speaker_is_not_taken_for_the_id_of_a_call(tags, speakers):
    content = "".join(f"{tag} my remote\n" for tag in tags.split())
    assert speech(content) == [[(speaker, "my remote") for speaker in speakers.split()]]


@pytest.mark.parametrize("ids", ["user1 user2", "s001 s002", "spk1 spk2 spk3 spk4 spk5"])
def test_the_id_of_a_call_is_not_taken_for_a_speaker(ids):
    content = "".join(f"{call} my remote\n" for call in ids.split())
    assert run("convert", stdin=content).column("call") == ids.split()


def table(name, rows):
    return f"{name},speaker,text\n" + "".join(f"{row},my bill\n" for row in rows.split())


@pytest.mark.parametrize(
    ("name", "rows", "calls"),
    [
        *((name, "CA1,caller CA2,caller", "CA1 CA2") for name in ("CallSid", "id", "ticket")),
        ("Case ID", "7,agent 8,agent 7,caller", "7 8"),
        ("id", "1.0,agent 1.0,caller 2.0,agent", "1 2"),
        ("ID", "1,caller 2,caller", "1 2"),
        ("id", "1,agent 1,caller 2,agent 2,caller", "1 2"),
        ("id", "1,agent 2,caller 3,agent", "stdin"),
        ("name", "x1,agent x2,caller x1,agent", "stdin"),
        ("sentiment", "good,agent good,caller bad,agent", "stdin"),
        ("queue", "tv,agent tv,caller", "stdin"),
    ],
)
def test_rows_go_to_their_calls(name, rows, calls):
    assert run("convert", stdin=table(name, rows)).column("call") == calls.split()
    cells = (row.split(",") for row in rows.split())
    records = lines(*({name: call, "speaker": who, "text": "my bill"} for call, who in cells))
    assert run("convert", stdin=records).column("call") == calls.split()


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Vorgang", "a,agent a,caller b,agent b,caller"),
        ("ref", "a,agent b,agent a,caller b,caller"),
        ("x", "K1,caller K2,caller"),
        ("id", "1,agent 2,caller 1,caller 2,agent"),
    ],
)
def test_a_column_that_could_name_the_calls_must_be_named(name, rows):
    content = table(name, rows)
    assert f"--call-column {name!r}" in refusal("convert", stdin=content)
    assert len(run("convert", "--call-column", name, stdin=content).rows) == 2
    assert len(run("convert", "--from", "table", stdin=content).rows) == 1


@pytest.mark.parametrize("name", ["CallSid", "id"])
@pytest.mark.parametrize("total", ["Total,,1", "Grand total:,,2 calls", "Summe,,2", "TOTAL,2,"])
def test_a_row_of_totals_is_a_bad_row(name, total):
    content = table(name, "CA1,caller CA2,caller") + f"CA3,,1\n{total}\n"
    assert "stdin:5: a row of totals" in run("convert", stdin=content, status=1).err
    done = run("convert", "--bad-rows", "bad", stdin=content)
    assert done.column("call") == ["CA1", "CA2", "CA3"]
    assert Path("bad").read_text() == f"{total}\n"


@pytest.mark.parametrize(
    ("first", "second", "gap"),
    [
        ("23:59:50", "00:00:04", 14),
        ("11:59:50 PM", "12:00:04 AM", 14),
        ("23:59", "00:01", 2),
        ("00:10", "22:10", 1320),
        ("46083.99990", "46084.00015", 21.6),
        ("500", "60000", 59500),
    ],
)
def test_turns_stay_in_order_across_midnight(first, second, gap):
    contents = [f"speaker,time,text\nagent,{first},hello there\ncaller,{second},my bill\n"]
    if first.count(":") == 2:
        contents += [f"speaker,time,text\ncaller,{second},my bill\nagent,{first},hello there\n"]
    if ":" in first and "M" not in first:
        contents += [f"[{first}] Agent: hello there\n[{second}] Caller: my bill\n"]
    for content in contents:
        ((agent, caller),) = turns(run("convert", stdin=content))
        assert (agent[0], caller[2] - agent[2]) == ("agent", gap)


@pytest.mark.parametrize(
    ("links", "files"),
    [
        ({"latest": "march"}, []),
        ({"a": "march", "z": "march", "march/up": ".."}, []),
        ({"last.txt": "march/c.txt"}, []),
        ({"x": "../other", "y": "../other", "z.txt": "../other/d.txt"}, ["in/x/d.txt"]),
        ({"x": ".old"}, ["in/x/e.txt"]),
    ],
)
def test_a_link_gives_no_call_twice(links, files):
    saved(dict.fromkeys(["in/march/c.txt", "other/d.txt", "in/.old/e.txt"], DIALOGUE))
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    assert run("convert", "in").column("file") == ["in/march/c.txt", *files]


@pytest.mark.parametrize(
    ("name", "content", "is_read"),
    [
        ("mon.csv", "call,text\n2,my remote\n", True),
        ("mon.csv", "call,text\n2,pay my bill\n", True),
        ("mon.csv", "call,text\n1,my remote\n", True),
        ("mon.csv", "call,text,label\n1,pay my bill,x\n", True),
        ("mon.txt", "Caller: my remote\n", True),
        ("mon.csv", "call,text\n1,pay my bill\n", False),
        ("mon.txt", "Pay my\nbill.\n", False),
    ],
)
def test_a_file_is_passed_over_only_as_another_form_of_the_same_call(name, content, is_read):
    saved({"in/mon.tsv": "call\ttext\n1\tpay my bill\n", f"in/{name}": content})
    done = run("convert", "in")
    assert set(done.column("file")) == {"in/mon.tsv", *[f"in/{name}"] * is_read}
    assert ("passed over" in done.err) != is_read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        *(
            (content, f"--{name} x")
            for content in (lines({"segments": [{"text": "my bill"}]}), "WEBVTT\n")
            for name in ("call-column", "speaker-column", "text-column", "sheet", "delimiter")
        ),
        ("__label__a my bill\n", "--caller 0"),
        ("__label__a my bill\n", "--join t.csv"),
        ("call,text\n1,my bill\n", "--sheet x"),
        (DIALOGUE, "--context-column x"),
        (DIALOGUE, "--alternatives x"),
        (lines({"segments": []}), "--turns segments --from whisper"),
    ],
)
def test_an_option_that_the_format_has_no_use_for_is_refused(content, options):
    saved({"t.csv": "call,n\n1,2\n"})
    done = run("convert", *options.split(), stdin=content, status=2)
    assert options.split()[0] in done.err and not done.out


def test_in_a_folder_one_file_with_a_use_for_an_option_is_enough():
    saved({"in/a.vtt": "WEBVTT\n"})
    assert "--call-column" in refusal("convert", "in", "--call-column", "n", status=2)
    saved({"in/b.csv": "n,text\n7,my bill\n"})
    assert run("convert", "in", "--call-column", "n").column("call") == ["a", "7"]


@pytest.mark.parametrize("opening", ["Caller:\n", "WEBVTT\n\n00:01.000 --> 00:02.000\n"])
def test_a_turn_of_many_lines_takes_linear_time(opening):
    saved({"a.txt": opening + "my remote is dead\n" * 100_000})
    started = time.monotonic()
    (((_, text, _),),) = turns(run("convert", "a.txt"))
    assert len(text.split()) == 400_000
    assert time.monotonic() - started < 60  # far less than quadratic work would take


@pytest.mark.parametrize("name", ["calls.tsv", "calls.csv"])
def test_a_table_of_whole_calls_converts_again_and_takes_a_sheets_labels(name):
    call = {"call": "c1", "queue": "tv", "turns": [{"speaker": "caller", "text": BILL, "start": 3}]}
    saved({"calls.jsonl": lines(call), "sheet.tsv": "call\tlabel\nc1\tbill\n"})
    assert "not a JSON list" in refusal("convert", stdin="call\tturns\nc1\t3\n")
    run("convert", "calls.jsonl", "-o", name)
    assert run("convert", name, "--join", "sheet.tsv").rows == [
        call | {"file": name, "label": "bill"}
    ]


def test_a_table_of_turns_keeps_its_columns_about_the_call():
    turns = (
        "call,speaker,text,date,queue,confidence\n"
        "1,agent,hello there,2026-01-02,tv,0.9\n"
        "2,caller,my bill,2026-01-03,sales,0.8\n"
        "1,caller,no picture,2026-01-02,,0.8\n"
        "2,caller,it is high,2026-01-03,billing,0.7\n"
    )
    first, second = run("convert", "--format", "csv", stdin=turns).rows
    assert list(first) == ["call", "file", "turns", "date", "queue"]
    assert (first["date"], first["queue"]) == ("2026-01-02", "tv")
    assert (second["date"], second["queue"]) == ("2026-01-03", ["sales", "billing"])


OFFER = [[("agent", "shall I take a payment"), ("caller", "not today")]]


@pytest.mark.parametrize(
    "layout",
    [
        "[9:0{n} AM] {role}: {text}",
        "[9:0{n}\u202fPM] {role}\xa0{n}: {text}",
        "{role} (9:00:0{n} a.m.): {text}",
        "[00:00:0{n} - 00:00:09] {role}: {text}",
        "[02/03/2026, 09:00:0{n}] {role}: {text}",
        "3/13/26, 9:0{n} PM - {role}: {text}",
        "2026-03-02 09:00:0{n} {role}: {text}",
        "2026-03-02T09:00:0{n}Z {role}: {text}",
        "00:00:0{n} {role}\n{text}",
        "{role}\n{text}\n",
        "{role} - {text}",
    ],
)
def test_a_layout_of_lines_gives_one_call_with_its_speakers(layout):
    said = enumerate(OFFER[0], 1)
    content = "".join(layout.format(n=n, role=r.title(), text=t) + "\n" for n, (r, t) in said)
    assert speech(content) == OFFER


def test_a_caller_who_says_agent_is_no_heading():
    content = "agent\nI want a person\noperator\nplease\n"
    assert speech(content, "--from", "text") == [[(None, line) for line in content.splitlines()]]


@pytest.mark.parametrize("gap", ["\n", " ", "|", "; ", "<br>", "\\n"])
def test_a_transcript_in_one_cell_is_cut_into_turns(gap):
    text = f"Agent: shall I take a payment{gap}Customer: not today"
    assert speech(f'call,transcript\n1,"{text}"\n') == OFFER
    assert speech(lines({"id": "a", "body": text}), "--turns", "body") == OFFER
    assert speech(f"{text}\n", "--from", "text") == OFFER


@pytest.mark.parametrize(
    "heading",
    [
        "Customer: Ann Lee\nAgent: Jo Ray\n\n",
        "Customer: Ann Lee\nCampaign: spring\nDate: 2026-03-02\n\n",
    ],
)
def test_a_heading_that_names_the_speakers_is_no_speech(heading):
    text = f"{heading}Agent: shall I take a payment\nCustomer: not today\n"
    assert speech(text) == speech(f'call,text\n1,"{text}"\n') == OFFER


def test_a_chats_first_message_is_not_taken_for_a_name():
    content = "Date: today\nCustomer: Cancel Subscription\nAgent: why\n"
    assert speech(content) == [[("caller", "Cancel Subscription"), ("agent", "why")]]


@pytest.mark.parametrize(
    "content",
    [
        "Bot: Main Menu\nUser: Pay My Bill\nBot: Which card?\nUser: visa\n",
        "System: started\nCustomer: hi\nSarah: shall I take a payment\nCustomer: no\n",
        "Agent: when\nCustomer: (9:00 - 11:00) works\nAgent: fine\n",
    ],
)
def test_no_turn_is_dropped_cut_or_merged(content):
    said = [line.split(": ", 1)[1] for line in content.splitlines()]
    assert [text for _, text in speech(content)[0]] == said


def test_the_listener_is_not_taken_for_the_speaker():
    rows = "1,customer,agent,shall I take a payment\n1,agent,customer,not today\n"
    assert speech(f"call,to,from,text\n{rows}") == OFFER


def test_a_word_with_a_colon_continues_the_turn():
    content = "Agent: hello\nCustomer: two things\nFirst: my bill\n"
    assert speech(content) == [[("agent", "hello"), ("caller", "two things First: my bill")]]


@pytest.mark.parametrize("first", ["call", "channel"])
@pytest.mark.parametrize("name", ["Speaker Type", "from"])
def test_a_column_of_roles_gives_the_speakers(first, name):
    content = f"{first},{name},text\n1,Agent,shall I take a payment\n1,Customer,not today\n"
    assert speech(content) == OFFER


def test_columns_about_the_call_are_kept_and_those_about_a_turn_are_not():
    kept = ["Return Reason", "Problem", "Product Line", "Airline", "CSAT score", "Call Duration"]
    names = [*kept, "end_time", "Confidence Score", "TurnID", "no_speech_prob", "message_status"]
    content = f"call,text,{','.join(names)}\n1,my bill{',x' * len(names)}\n"
    assert list(run("convert", stdin=content).rows[0]) == ["call", "file", "turns", *kept]


@pytest.mark.parametrize(
    ("name", "ids", "problem"),
    [
        ("UniqueID", "1772443800.101 1772443911.102", "--call-column 'UniqueID'"),
        ("Problem Ref", "P1 P2", "--call-column 'Problem Ref'"),
        ("call", "1.23457E+17 1.23457E+17", "a spreadsheet has rounded"),
    ],
)
def test_calls_with_unusual_ids_are_not_merged(name, ids, problem):
    rows = " ".join(f"{call},{role}" for call in ids.split() for role in ("agent", "caller"))
    assert problem in refusal("convert", stdin=table(name, rows))


@pytest.mark.parametrize(
    "stamps",
    [
        ("3/13/2026 11:59:50 PM", "3/14/2026 12:00:10 AM"),
        ("02/03/2026 23:59:50", "03/03/2026 00:00:10"),
        ("31/01/2026 23:59:50", "01/02/2026 00:00:10"),
        ("2 Mar 2026 09:30:00", "2 Mar 2026 09:30:20"),
    ],
)
def test_times_with_dates_in_any_order_count_from_the_first(stamps):
    content = f"call,timestamp,text\n1,{stamps[1]},my bill\n1,{stamps[0]},good morning\n"
    assert turns(run("convert", stdin=content)) == [
        [(None, "good morning", 0), (None, "my bill", 20)]
    ]


def test_the_calls_in_an_apis_answer_stay_apart():
    calls = [{"id": name, "turns": [{"speaker": "caller", "text": name}]} for name in "ab"]
    done = run("convert", stdin=lines({"total": 2, "conversations": calls}))
    assert done.column("call") == ["a", "b"]
