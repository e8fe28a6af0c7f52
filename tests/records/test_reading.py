"""Files as people save and type them."""

import gzip
import json
import os
from pathlib import Path

import pytest
from harness import a_few_reasons, refusal, run, shell, table

CLEAN = [("tv", "no sound"), ("bill", "charged twice, señor")]


def read(content, *options, name="calls"):
    """The labels and texts that a command which needs both finds in a file."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    done = run(
        "split",
        name,
        "--per-class",
        99,
        "--train",
        "-",
        "--test",
        os.devnull,
        "--to",
        "jsonl",
        *options,
    )
    return [{key.strip().lower(): value for key, value in row.items()} for row in done.rows]


def texts(content, *options):
    return run("preprocess", "--to", "jsonl", *options, stdin=content).column("text")


@pytest.mark.parametrize(
    "content",
    [
        "label\ttext\ntv\tno sound\nbill\tcharged twice, señor",
        "\ufefflabel\ttext\r\ntv\tno sound\r\nbill\tcharged twice, señor\r\n",
        "label\ttext\rtv\tno sound\rbill\tcharged twice, señor\r",
        " Label \tTEXT\n\ntv\tno sound\n\t\n  \nbill\tcharged twice, señor\n\n",
        '"label"\t"text"\n"tv"\t"no sound"\n"bill"\t"charged twice, señor"\n',
        "label\ttext\ntv\tno sound\n\ufeffLABEL\ttext\nbill\tcharged twice, señor\n",
        "Calls, March\n\nlabel\ttext\ntv\tno sound\nbill\tcharged twice, señor\n",
        'label,text\ntv,no sound\n,\nbill,"charged twice, señor"\n',
        "sep=;\nlabel;text\ntv;no sound\nbill;charged twice, señor\n",
        '\n{"label":"tv","text":"no sound"}\r\n\n'
        ' {"Text":"charged twice, se\\u00f1or","LABEL":"bill"} ',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(content):
    assert [(row["label"], row["text"]) for row in read(content)] == CLEAN


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", "\t"), ("a.tsv", ";"), ("a.csv", ";")])
def test_the_header_settles_the_delimiter_whatever_the_name(name, delimiter):
    content = "".join(delimiter.join(row) + "\n" for row in [("label", "text"), *CLEAN])
    assert [tuple(row.values()) for row in read(content, name=name)] == CLEAN


def test_a_nul_in_a_text_passes_through():
    assert texts("no\0picture\nmy\0bill\n") == ["no\0picture", "my\0bill"]


def test_a_file_without_a_header_needs_columns():
    content = "".join(f"{label}\t{text}\n" for label, text in CLEAN)
    message = refusal("train", stdin=content)
    assert all(part in message for part in ("'no sound'", "--text-column", "--columns label,text"))
    assert [tuple(row.values()) for row in read(content, "--columns", "label,text")] == CLEAN


def test_gzip_in_and_out():
    Path("in.jsonl.gz").write_bytes(gzip.compress(b'{"text": "No signal"}\n'))
    run("preprocess", "in.jsonl.gz", "-o", "out.tsv.gz", "--no-header")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()) == b"No signal\tno signal\ttokenize\n"


def test_no_row_is_lost_or_added(model):
    done = run("predict", "-m", model, stdin="id\ttext\n1\tno picture\n2\t\n3\t???\n4\tmy bill\n")
    assert done.column("id") == ["1", "2", "3", "4"]


@pytest.mark.parametrize("header", ["", "text\n"])
def test_blank_lines_are_rows_that_are_not_accepted(model, header):
    done = run(
        "predict", "-m", model, "--accept", 0, stdin=header + "no signal\n\n   \nreset my box\n"
    )
    assert done.column("decision") == ["accept", "confirm", "confirm", "accept"]


def test_line_ends_are_not_features(model):
    outputs = {
        run("predict", "-m", model, stdin="remote is dead" + end).out for end in ("", "\n", "\r\n")
    }
    assert len(outputs) == 1


def test_breaks_inside_a_text_stay_in_one_record():
    text = "box froze\nthen\twent\u2028dark\x85and\x0cdied"
    line = json.dumps({"text": text}, ensure_ascii=False) + "\n"
    assert texts(line) == [text]
    assert texts(run("preprocess", "--to", "csv", stdin=line).data, "--prefix", "b_") == [text]
    flat = run("preprocess", "--to", "tsv", stdin=line).column("text")
    assert flat == ["box froze then went\u2028dark\x85and\x0cdied"]


def test_a_quote_never_joins_tsv_rows():
    rows = read('label\ttext\ntv\t"my 55 inch is blank\nbill\tcharged twice\n')
    assert [row["text"] for row in rows] == ['"my 55 inch is blank', "charged twice"]


@pytest.mark.parametrize("typed", ['"say ""hi"""', '"say \\"hi\\""'])
def test_a_quoted_tsv_cell_is_understood_and_passed_on_as_typed(typed):
    assert texts(f"id\ttext\n1\t{typed}\n") == ['say "hi"']
    assert run("preprocess", stdin=f"id\ttext\n1\t{typed}\n").column("text") == [typed]


@pytest.mark.parametrize("third", ['my 55" is dead', "no quote"])
def test_an_unclosed_csv_quote_spoils_one_row(third):
    content = f'label,text\ntv,"blank screen\nbill,charged twice\ntv,{third}\n'
    assert "stdin:2: a quote" in refusal("preprocess", stdin=content)
    assert texts(content, "--bad-rows", "bad") == ["charged twice", third]
    assert Path("bad").read_text() == 'tv,"blank screen\n'


def test_csv_typed_with_a_space_after_each_comma():
    assert texts('id, text\n1, "my bill, again"\n') == ["my bill, again"]


def test_a_blank_first_line_is_a_row_of_a_one_column_table():
    assert texts("\nmy bill\n", "--columns", "text") == ["", "my bill"]


def test_long_and_multiline_csv_fields_are_read_whole():
    text = "word, word\n" * 80_000
    assert texts(f'id,text\n1,"{text}"\n2,next\n') == [text, "next"]


def test_json_passes_through_as_typed():
    line = '{"a":1.10, "b" : 1e400,"id":12345678901234567890,"c":{"d":[1.0,null]},"text":"hi"}'
    assert run("preprocess", stdin=line).out.startswith(line[:-1] + ', "tokens": "hi"')
    flat = run("preprocess", "--to", "tsv", "--no-header", stdin=line).out.split("\t")
    assert flat[:4] == ["1.10", "1e400", "12345678901234567890", '{"d":[1.0,null]}']


def test_labels_are_never_retyped():
    labels = ["NA", "None", "null", "007", "7", "7.0", "no", "Billing / late fee, other"]
    Path("a.tsv").write_text(table("label text", [(x, f"word{i}x") for i, x in enumerate(labels)]))
    Path("b.jsonl").write_text('{"label": 7, "text": "word4x"}\n')
    run("train", "a.tsv", "b.jsonl", "-o", "m")
    assert run("predict", "-m", "m", "a.tsv").column("predicted") == labels
    assert run("inspect", "m").metrics["classes"] == len(labels)


def test_spellings_of_a_label_are_one_class():
    rows = [
        ("Señal", "a"),
        ("señal ", "b"),
        ("sen\u0303al", "c"),
        ("Señal", "d"),
        ("", "e"),
        ("tv", "f"),
    ]
    done = run("train", "-o", "m", stdin=table("label text", rows))
    assert "as 'Señal'" in done.err and "1 row with no label" in done.err
    assert run("inspect", "--table", "classes", "m").column("label") == ["Señal", "tv"]


def test_the_locale_changes_nothing():
    run("train", "-o", "m", stdin="label\ttext\nseñal\tsin señal\nfactura\tmi factura\n")
    bare = run("predict", "-m", "m", stdin="sin señal\n", env={"LC_ALL": "C"})
    assert bare.data == run("predict", "-m", "m", stdin="sin señal\n").data
    assert bare.column("predicted") == ["señal"]


def test_another_encoding_is_named_not_guessed():
    content = b"fine\ncaf\xe9\nalso fine\n"
    message = refusal("preprocess", stdin=content)
    assert "stdin:2:" in message and "--encoding" in message
    assert texts(content, "--encoding", "cp1252") == ["fine", "café", "also fine"]
    assert texts(content, "--bad-rows", "bad") == ["fine", "also fine"]
    assert Path("bad").read_bytes() == b"caf\xe9\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16(encoding):
    content = "id\ttext\r\n1\tcafé\r\n".encode(encoding)
    assert "--encoding" in refusal("preprocess", stdin=content)
    assert texts(content, "--encoding", encoding) == ["café"]


def test_unseekable_input_gives_the_same_model():
    Path("calls").write_text(a_few_reasons())
    shell("""callclass train - <calls >dash; cat calls | callclass train /dev/stdin >device
        mkfifo fifo; cat calls >fifo & callclass train fifo >piped""")
    models = {Path(name).read_bytes() for name in ("dash", "device", "piped")}
    assert models == {run("train", "calls").data}


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("utterance\ttranscript\na\tb\n", ["could each be the text", "--text-column"]),
        ("text\tText\na\tb\n", ["two columns are called 'text'"]),
        ("id\tsaid\n1\thi\n", ["'id', 'said'", "--text-column", "--columns"]),
        ("March calls\nid\ttext\n1\thi\n", ["stdin:2:", "--format"]),
        ("March calls\ncall id,text\n1,hi\n", ["stdin:2:", "--format"]),
        ('March\n{"text": "hi"}\n', ["stdin:2:", "--format"]),
        ("id\ttext\n1\thi\textra\n", ["stdin:2: 3 cells where the header has 2"]),
        ('{"text": "a"}\n{"txt": "b"}\n', ["stdin:2:", "'txt'", "--text-column"]),
        ('{"text": "a"}\n{"text": "b"} x\n', ["stdin:2: not JSON"]),
        ('["my bill", "no picture"]', ["not a JSON object"]),
        ('{"text": {"best": "a"}}\n', ["path"]),
        ("text\ttokens\na\tb\n", ["'tokens'", "--prefix"]),
    ],
)
def test_ambiguous_or_bad_input_names_its_cause(content, parts):
    message = refusal("preprocess", stdin=content)
    assert all(part in message for part in parts), message


def test_recognisers_noise_marks_are_not_json():
    assert texts("{noise} no picture\n[cough]\n") == ["{noise} no picture", "[cough]"]


def test_json_paths():
    records = [
        {"results": [{"alternatives": [{"transcript": t}]} for t in ("no", "picture")]},
        {"results": []},
        {"results": None},
    ]
    content = "".join(json.dumps(record) + "\n" for record in records)
    for index, tokens in ("0", "no"), ("*", "no picture"):
        path = f"results.{index}.alternatives.0.transcript"
        assert run("preprocess", "--text-column", path, stdin=content).column("tokens") == [
            tokens,
            "",
            "",
        ]
        assert "stdin:4:" in refusal(
            "preprocess", "--text-column", path, stdin=content + '{"results": [{"a": 1}]}'
        )


def test_the_first_filled_column_wins():
    content = "corrected\tpredicted\ttext\n\ta\tone\nb\ta\ttwo\n"
    run(
        "train",
        "--label-column",
        "corrected",
        "--label-column",
        "predicted",
        "-o",
        "m",
        stdin=content,
    )
    assert run("predict", "-m", "m", stdin="one\ntwo\n").column("predicted") == ["a", "b"]


def test_predict_falls_back_on_the_models_text_column():
    content = "label\tsaid\na\tone\nb\ttwo\n"
    run("train", "--text-column", "said", "-o", "m", stdin=content)
    assert run("predict", "-m", "m", stdin=content).column("predicted") == ["a", "b"]
    assert run("predict", "-m", "m", stdin="two\n").column("predicted") == ["b"]


def test_several_files_match_columns_by_name():
    Path("a.tsv").write_text("id\ttext\tnote\n1\tone\tx\n")
    Path("b.csv").write_text("TEXT,id\ntwo,2\n")
    Path("c.jsonl").write_text('{"text": "three", "extra": 1}\n')
    done = run("preprocess", "a.tsv", "b.csv")
    assert [tuple(row.values())[:3] for row in done.rows] == [("1", "one", "x"), ("2", "two", "")]
    assert "--to jsonl" in refusal("preprocess", "a.tsv", "c.jsonl")
    assert run("preprocess", "a.tsv", "c.jsonl", "--to", "jsonl").rows[1]["extra"] == 1


def test_csv_output_guards_formulas_and_reading_undoes_it():
    typed = ["=1+1", "@SUM(A1)", "-x", "'=kept", "-5", "it's"]
    sheet = run("preprocess", "--to", "csv", stdin="".join(text + "\n" for text in typed)).data
    assert sheet.startswith(b"\xef\xbb\xbftext,")
    cells = [line.split(",")[0] for line in sheet.decode().split("\n")[1:-1]]
    assert cells == ["'=1+1", "'@SUM(A1)", "'-x", "''=kept", "-5", "it's"]
    assert texts(sheet, "--prefix", "b_") == typed


def test_bad_rows_are_reported_briefly_and_kept():
    content = "id\ttext\n" + "1\tok\n" * 20 + "lonely\n" * 9
    done = run("preprocess", "--bad-rows", "bad", stdin=content)
    assert len(done.rows) == 20 and Path("bad").read_text() == "lonely\n" * 9
    assert done.err.count("\n") == 6 and "9 bad rows" in done.err


def test_mostly_bad_rows_fail_the_run_and_are_kept():
    done = run(
        "preprocess", "--bad-rows", "bad", "-o", "out", stdin="id\ttext\n1\tok\nx\ny\n", status=1
    )
    assert "most rows are bad" in done.err
    assert Path("bad").read_text() == "x\ny\n" and not Path("out").exists()


def test_bad_rows_never_overwrite_another_file(model):
    Path("in.txt").write_text("hi\n")
    for victim in "in.txt", "out", model:
        refusal("predict", "-m", model, "in.txt", "-o", "out", "--bad-rows", victim, status=2)
    assert Path("in.txt").read_text() == "hi\n"


@pytest.mark.parametrize("other", ["", '{"text": NaN}\n'], ids=["standard", "not standard"])
@pytest.mark.parametrize("number", ["7", "-0", "1.50", "1e3", "9" * 30, "9" * 5000])
def test_json_numbers_are_read_as_typed_whatever_else_the_block_holds(number, other):
    lines = f'{{"text": {number}}}\n{other}'
    assert run("preprocess", "--to", "tsv", stdin=lines).out.split("\n")[1].split("\t")[0] == number
    turns = f'{{"turns": [{number}, {{"text": {number}}}]}}\n' + other.replace("text", "turns")
    first, second = json.loads(run("preprocess", stdin=turns).out.split("\n")[0], parse_int=str)[
        "tokens"
    ].split(" | ")
    assert first == second != ""


def test_a_json_record_is_read_alike_whatever_its_neighbours_hold(model):
    first = '{"text": "a", "n": [{"text": "a", "score": 1%s}]}\u00a0\n' % ("0" * 400)
    for other in '{"text": "b", "n": []}', '{"text": "b-0,", "n": []}':
        assert (
            len(run("predict", "-m", model, "--alternatives", "n", stdin=first + other).rows) == 2
        )
