"""Other programs' exports: each is read rightly, or refused with advice that works."""

import datetime
import json
import re
import select
import shlex
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from harness import CALLS, attempt, read_rows, refusal, run, start, table

ROWS = [("my bill is high", "bill"), ("no picture at all", "tv"), ("charged twice", "bill")]


def texts(content, *options):
    return run("preprocess", "--to", "jsonl", *options, stdin=content).column("text")


def advised(message):
    """Each list of options that a message offers."""
    offers = re.findall(r"(?:(?:with )?--[a-z-]+ (?:'[^']*'|[\w,]*\w) ?)+", message)
    return [[word for word in shlex.split(offer) if word != "with"] for offer in offers]


def trained_classes(*arguments, **options):
    run("train", "-o", "m", *arguments, **options)
    return sorted(run("inspect", "--table", "classes", "m").column("label"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text,label\n"it is off\nmy account is 12345",net\n', ["it is off\nmy account is 12345"]),
        ('id,text\n1,"hello\ncaller,my bill\nagent,ok"\n', ["hello\ncaller,my bill\nagent,ok"]),
        ('label\ttext\nnet\t"hello\nit is off"\ntv\tno sound\n', ["hello\nit is off", "no sound"]),
        ('text\tlabel\n"hello\nit is off"\tnet\nno sound\ttv\n', ["hello\nit is off", "no sound"]),
        ('"id"\t"text"\n"a"\t"say \\"hi\\"\nto me"\n', ['say "hi"\nto me']),
        ('"id"\t"text"\n"1"\t"a"\t"numbered by R"\n', ["numbered by R"]),
        ('label\ttext\ntv\t"blank\nbill\ttwice\ntv\ta 55"\n', ['"blank', "twice", 'a 55"']),
        ('text\nmy bill\n"hello\nit is off"\n', ["my bill", "hello\nit is off"]),
        ('"call\nid",text\n1,hi\n', None),
        ("text, please\n", ["text, please"]),
        ("i paid 1,000 twice\nnot 2,000\n", ["i paid 1,000 twice", "not 2,000"]),
        ("yes, please\nno, thanks\n", ["yes, please", "no, thanks"]),
        ("yes,please\n", ["yes,please"]),
        ('[{"label":"a","text":"b"}]', ["b"]),
        ('{\n  "text": "b"\n}\n', ["b"]),
        ('{"text":"a"}{"text":"b"}', ["a", "b"]),
        ("[]", []),
    ],
)
def test_rows_are_neither_lost_nor_invented(content, expected):
    if expected is None:
        assert texts(content, "--format", "csv") == ["hi"]
    else:
        assert texts(content, "--bad-rows", "bad") == expected and not Path("bad").read_text()


def test_its_own_csv_can_be_scored(model):
    run("predict", "-m", model, "-o", "x.csv", stdin='{"text":"my card\\nends 1234","label":"a"}')
    assert run("evaluate", "x.csv").metrics["rows"] == 1


def test_a_record_is_written_on_one_line():
    pretty = json.dumps([{"a": [1.5, {}], "text": "Hi"}], indent=2).replace("1.5", "1.50")
    assert run("preprocess", stdin=pretty).out.startswith('{"a": [1.50, {}], "text": "Hi", "tok')
    flat = run("preprocess", "--no-header", stdin='id\ttext\n1\t"a\nb"\n').out
    assert flat == '1\t"a b"\ta b\ttokenize\n'


def test_an_array_on_one_line_may_be_longer_than_a_record():
    content = json.dumps([{"text": "hi", "note": "x" * 1000}] * 17_000)
    assert run("stats", stdin=content).metrics["utterances"] == 17_000


def test_a_damaged_pretty_object_costs_only_itself():
    records = [{"text": text, "inner": [{"text": "no call"}]} for text in "abc"]
    content = json.dumps(records, indent=2).replace('"b",', '"b"')
    assert texts(content, "--bad-rows", "bad") == ["a", "c"]
    assert '"b"' in Path("bad").read_text() and "no call" in Path("bad").read_text()


@pytest.mark.parametrize(
    "lines", [b"yes,please\n", b"text, please\n", b'id\ttext\n1\t"my screen\n2\tmy bill\n']
)
def test_doubtful_lines_are_answered_while_stdin_is_open(lines):
    with start("preprocess", "--no-header", bufsize=0) as process:
        process.stdin.write(lines)
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline().endswith(b"\ttokenize\n")


def test_an_unknown_table_is_not_labelled_line_by_line(model):
    content = "Ticket ID,Subject,Group\n2,i want an agent,Internet outage\n"
    header, _, lines = advised(refusal("predict", "-m", model, stdin=content))
    assert (header, lines) == (["--text-column", "Subject"], ["--format", "lines"])
    assert run("predict", "-m", model, *header, stdin=content).column("predicted") == ["agent"]
    assert len(run("predict", "-m", model, *lines, stdin=content).rows) == 2


@pytest.mark.parametrize("delimiter", "|\x01")
@pytest.mark.parametrize("header", [("text", "label"), ("Subject", "Group")])
def test_another_delimiter_is_named(model, delimiter, header):
    rows = [("id", *header), *((str(n), *row) for n, row in enumerate(ROWS))]
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    options = advised(refusal("predict", "-m", model, stdin=content))[0]
    done = run("predict", "-m", model, *options, stdin=content)
    assert options[0] == "--delimiter" and done.column(header[0]) == [text for text, _ in ROWS]
    options = advised(refusal("train", stdin=content))[0]
    assert trained_classes(*options, stdin=content) == ["bill", "tv"]


def test_a_delimiter_may_be_long_or_quoted():
    assert texts('id||text\n1||"a || b"\n2||c | d\n', "--delimiter", "||") == ["a || b", "c | d"]
    assert texts("id||text\n1||a|\n2||b\n", "--delimiter", "||") == ["a|", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("fastText", "__label__bill hello\n"),
        ("SRT", "1\n00:00:00,000 --> 00:00:02,000\nMy bill.\n"),
        ("WebVTT", "WEBVTT\n\n00:00.000 --> 00:02.000\nMy bill.\n"),
        ("CTM", "c7 A 0.25 0.50 bill 0.9\n"),
        ("Rasa", 'version: "3.1"\nnlu:\n- intent: bill\n  examples: |\n    - my bill\n'),
    ],
)
def test_files_that_are_not_records_are_named(name, content):
    assert name in refusal("preprocess", stdin=content) and name in refusal("train", stdin=content)
    assert texts(content, "--format", "lines") == content.splitlines()


def test_a_star_passes_over_elements_without_the_text_and_walks_objects():
    records = [
        {"events": [{"text": "no"}, {"hold": 5}, {"text": "picture"}]},
        {"events": {"first": {"text": "my"}, "second": {"text": "bill"}}},
        {"events": [{}]},
    ]
    done = run("preprocess", "--text-column", "events.*.text", stdin=json.dumps(records))
    assert done.column("tokens") == ["no picture", "my bill", ""]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("order", [(0, 1), (1, 0), (2, 0, 1)])
def test_the_advised_columns_fit_a_file_with_no_header(delimiter, order):
    rows = [(*row, str(n)) for n, row in enumerate(ROWS)]
    content = "".join(delimiter.join(row[at] for at in order) + "\n" for row in rows)
    options = advised(refusal("train", stdin=content))[-1]
    assert trained_classes(*options, stdin=content) == ["bill", "tv"]


@pytest.mark.parametrize("command", ["train", "compare", "audit", "stats"])
def test_swapped_columns_are_refused(command):
    content = "".join(f"{row['text']}\t{row['label']}\n" for row in read_rows(CALLS))
    assert "--columns text,label" in refusal(command, "--columns", "label,text", stdin=content)


def test_one_example_a_class_is_not_taken_for_swapped():
    content = "Talk to an agent,operator\nPay the bill,payment\n"
    assert len(trained_classes("--columns", "label,text", stdin=content)) == 2


def test_a_menus_yes_and_no_are_not_taken_for_swapped():
    prompts = "pay_bill", "cancel_plan", "new_card"
    rows = [f"{prompt}\tyes\t{prompt}\ndeclined\tno\t{prompt}\n" for prompt in prompts]
    content = "label\ttext\tprompt\n" + "".join(rows)
    assert len(trained_classes("--context-column", "prompt", stdin=content)) == 4


def test_a_header_under_columns_gets_a_note():
    content = table("Subject Group", ROWS * 2)
    assert "'Group'" in run("train", "--columns", "text,label", "-o", "m", stdin=content).err


def test_other_programs_missing_values_are_no_label():
    Path("a.tsv").write_text(table("text label", [*ROWS, ("hi", "\\N"), ("hello", "#N/A")]))
    Path("b.jsonl").write_text('{"text": "hey", "label": NaN}\n')
    assert trained_classes("a.tsv", "b.jsonl") == ["bill", "tv"]


@pytest.mark.parametrize("labels", [["NA", "bill"], ["NULL", "bill"], ["-1", "0", "1", "2"]])
def test_labels_that_often_mean_none_are_classes_with_a_note(labels):
    content = table("label text", [(label, f"word{n}") for n, label in enumerate(labels)])
    assert f"{labels[0]!r} as a class" in run("train", "-o", "m", stdin=content).err
    assert run("inspect", "m").metrics["classes"] == len(labels)


def test_a_footer_is_set_aside_as_advised():
    content = 'id,text,label\n1,my bill,a\n2,no tv,b\n\n\n"Internal use only"\n'
    (options,) = advised(refusal("preprocess", stdin=content))
    assert options[0] == "--bad-rows" and texts(content, *options) == ["my bill", "no tv"]


def test_a_huge_weight_is_called_too_large():
    content = "text\tlabel\tw\nhi\ta\t1e300\n"
    assert "too large" in refusal("train", "--weight-column", "w", stdin=content)


@pytest.fixture
def workbook():
    book = openpyxl.Workbook()
    book.active.append(["March calls"])
    book.active.append(["when", "label", "text", "paid"])
    book.active.append([datetime.date(2026, 3, 2), 7, "my bill,\nagain", 0.1 + 0.2])
    book.active.append([])
    book.active.append([datetime.datetime(2026, 3, 2, 9, 30), "007", "no picture", True])
    book.create_sheet("April").append(["text"])
    book["April"].append(["hello"])
    book.create_sheet("Empty")
    book.save("calls.xlsx")
    return Path("calls.xlsx")


def test_a_workbook_is_read_as_it_is_shown(workbook):
    rows = run("preprocess", "--to", "jsonl", stdin=workbook.read_bytes()).rows
    assert [list(row.values())[:4] for row in rows] == [
        ["2026-03-02", "7", "my bill,\nagain", "0.3"],
        ["2026-03-02 09:30:00", "007", "no picture", "TRUE"],
    ]
    assert trained_classes(workbook) == ["007", "7"]


def test_a_workbooks_sheets(workbook):
    assert run("preprocess", workbook, "--sheet", "april").column("text") == ["hello"]
    assert run("preprocess", workbook, "--sheet", "Empty").rows == []
    assert "'April'" in refusal("preprocess", workbook, "--sheet", "May")
    assert "--sheet and one of 'Sheet'" in refusal("train", workbook, "--sheet", "April")


def test_a_workbook_is_never_written_and_a_damaged_one_is_named(workbook):
    assert ".csv" in refusal("preprocess", workbook, "-o", workbook, status=2)
    assert "damaged" in refusal("preprocess", stdin=workbook.read_bytes()[:900])


@pytest.mark.parametrize("margin", [0, 2])
def test_a_merged_cell_belongs_to_each_of_its_rows(margin):
    book = openpyxl.Workbook()
    rows = [("label", "text", "agent"), ("", "", "name"), ("bill", "a"), ("", "b"), ("", "c")]
    for row in [*[()] * margin, *rows, ("", "d"), ("tv", "e"), (), ("tv", "f")]:
        book.active.append([None] * margin + [cell or None for cell in row])
    for top, bottom, column in (1, 2, 1), (1, 2, 2), (3, 5, 1), (7, 8, 1), (7, 8, 2):
        book.active.merge_cells(
            None, top + margin, column + margin, bottom + margin, column + margin
        )
    book.save("calls.xlsx")
    done = run("preprocess", "calls.xlsx")
    assert done.column("text") == ["", *"abcdef"]
    assert done.column("label") == ["", "bill", "bill", "bill", "", "tv", "tv"]


def test_a_merged_cell_in_an_open_document():
    def row(first, text):
        return f"<table:table-row>{first}{cell(text)}</table:table-row>"

    def cell(text, rows=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = [row(cell("label"), "text"), row(cell("bill", 2), "a")]
    rows += [row("<table:covered-table-cell/>", "b"), row("<table:table-cell/>", "c")]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("calls.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Calls">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert run("preprocess", "calls.ods").column("label") == ["bill", "bill", ""]


@pytest.mark.parametrize("indent", [2, None])
def test_one_json_object_may_hold_a_long_export_or_transcript(indent):
    calls = [{"text": "hi", "start": n, "end": n + 1, "note": "x" * 4000} for n in range(4300)]
    content = json.dumps({"count": len(calls), "calls": calls}, indent=indent)
    assert len(content) > 16 << 20
    assert run("stats", stdin=content).metrics["utterances"] == len(calls)
    Path("call.json").write_text(json.dumps({"text": "hi", "segments": calls}, indent=indent))
    turns = run("convert", "call.json").rows[0]["turns"]
    assert sum(turn["text"].count("hi") for turn in turns) == len(calls)


def test_only_a_list_of_calls_is_unwrapped():
    assert texts('{"data": [{"text": "a", "n": 1.10}, {"text": "b"}]}') == ["a", "b"]
    assert texts('{"text": "a", "data": [{"text": "b"}]}') == ["a"]
    assert "no text key" in refusal("preprocess", stdin='{"data":[{"role":"bot","text":"a"}]}')


@pytest.mark.parametrize(("name", "start"), [("x.avro", b"Obj\x01"), ("x.feather", b"ARROW1\0\0")])
def test_binary_tables_are_refused_in_and_out(name, start):
    assert "writes no " in refusal("preprocess", "-o", name, stdin="hi\n", status=2)
    assert not Path(name).exists()
    for command in "preprocess", "convert":
        assert "export it as CSV" in refusal(command, stdin=start + b"hello\n")


@pytest.mark.parametrize("arguments", [["-o", "out.parquet"], []])
def test_without_pyarrow_the_message_says_what_to_install(arguments):
    script = "import sys; sys.modules['pyarrow'] = None; import callclass.__main__"
    stdin = b"hi\n" if arguments else b"PAR1\x15\x04"
    done = attempt([sys.executable, "-c", script, "preprocess", *arguments], stdin)
    assert done.status == 1 and "pip install 'callclass[parquet]'" in done.err


def test_a_long_json_number_is_read_as_typed():
    numbers = ["19999999999999999999", "-9223372036854775809", "1" + "0" * 30]
    content = "".join(f'{{"text": "hi", "id": {number}}}\n' for number in numbers)
    assert run("preprocess", "--to", "tsv", stdin=content).column("id") == numbers


def test_a_workbooks_escaped_line_break_is_read():
    book = openpyxl.Workbook()
    for cell in "text", "my bill_x000D_\nagain", "R&D <b>":
        book.active.append([cell])
    book.save("calls.xlsx")
    assert texts(Path("calls.xlsx").read_bytes()) == ["my bill\r\nagain", "R&D <b>"]
