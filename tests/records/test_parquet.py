"""Parquet, in and out."""

import csv
import gzip
import io
import json
import random
import resource
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from harness import CALLS, DAY, EXAMPLES, TEST, attempt, read_rows, refusal, run, shell

pa = pytest.importorskip("pyarrow", reason="the extra 'parquet' is not installed")
pq = pytest.importorskip("pyarrow.parquet")

TURNS = [{"speaker": "agent", "text": "hello"}, {"speaker": "caller", "text": "no picture"}]
TYPED = pa.table(
    {
        "id": pa.array([2**62 + 1, None], pa.int64()),
        "Text": pa.array(["no picture\nat all", None], pa.large_string()),
        "queue": pa.array(["tv", "tv"]).dictionary_encode(),
        "score": pa.array([0.1, None], pa.float32()),
        "paid": [Decimal("1.10"), None],
        "time": pa.array([datetime(2026, 3, 2, 9, 30), None], pa.timestamp("ns")),
        "new": [True, False],
        "tags": [["a", "é"], []],
        "crm": [{"opened": date(2026, 3, 2), "note": "my bill"}, None],
        "more": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        "raw": [b"abc", b"\xff"],
    }
)


def saved(rows, name="in.parquet", **options):
    pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, name, **options)
    return name


def loaded(content):
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    return pq.ParquetFile(file).read(use_threads=False)


def through(*arguments, **options):
    return loaded(run(*arguments, "--to", "parquet", **options).data)


def types_of(table):
    return {field.name: str(field.type).replace("element", "item") for field in table.schema}


def test_columns_keep_their_types_and_new_ones_have_natural_ones(model):
    labelled = through("predict", "-m", model, "--top", 2, saved(TYPED))
    assert labelled.select(TYPED.column_names).equals(loaded("in.parquet"))
    assert list(types_of(labelled).values())[11:] == [
        "string",
        "double",
        "string",
        "string",
        "double",
    ]
    as_json = run("predict", "-m", model, "--top", 2, "in.parquet", "--to", "jsonl").rows
    for name in labelled.column_names[11:]:
        assert labelled[name].to_pylist() == [row[name] for row in as_json]


def test_typed_values_as_text():
    first, second = run("preprocess", saved(TYPED), "--to", "jsonl").rows
    crm = {"opened": "2026-03-02", "note": "my bill"}
    assert list(first.values())[:11] == [
        *(2**62 + 1, "no picture\nat all", "tv", 0.1, "1.10", "2026-03-02 09:30:00", True),
        *(["a", "é"], crm, {"k": 1}, "abc"),
    ]
    assert (second["id"], second["Text"], second["raw"]) == (None, None, "/w==")
    first, second = run("preprocess", "in.parquet", "--text-column", "crm.note+queue").rows
    assert (first["tags"], first["score"], first["tokens"]) == ('["a", "é"]', "0.1", "my bill tv")
    assert (second["id"], second["new"], second["tokens"]) == ("", "false", "tv")


@pytest.mark.parametrize(
    "command",
    [
        "stats",
        "audit",
        "suggest -n 5",
        "discover --table rows",
        "cluster-terms",
        "featurize",
        "evaluate --table classes",
        "evaluate --table errors",
    ],
)
def test_each_command_gives_what_it_gives_for_tsv(command, predictions):
    source = TEST if command == "audit" else predictions
    expected = run(*command.split(), source).rows
    name = saved(read_rows(source), row_group_size=70)
    assert expected and run(*command.split(), name).rows == expected
    for row, cells in zip(through(*command.split(), name).to_pylist(), expected, strict=True):
        for (name, value), (header, cell) in zip(row.items(), cells.items(), strict=True):
            assert (name, value) == (header, None if value is None else type(value)(cell))


def test_training_and_side_files():
    Path("map.tsv").write_text("from\tto\nbilling\tmoney\n")
    tables = [CALLS, "--unlabelled", TEST, "--label-map", Path("map.tsv")]
    files = [t if isinstance(t, str) else saved(read_rows(t), f"{t.stem}.pq") for t in tables]
    assert run("train", *files).data == run("train", *tables).data


def test_turns_and_lists_of_labels_are_real_lists():
    rows = [
        {"turns": TURNS, "label": ["tv"]},
        {"turns": [{"speaker": "caller", "text": "my bill, no picture"}], "label": ["bill", "tv"]},
        {"turns": [{"speaker": "caller", "text": "my bill"}], "label": ["bill"]},
    ]
    run("train", saved(rows * 5), "-o", "model")
    run("predict", "-m", "model", "in.parquet", "-o", "out.parquet")
    expected = {"predicted": "string", "confidences": "double", "turn": "int64", "quote": "string"}
    expected = {name: f"list<item: {kind}>" for name, kind in expected.items()}
    assert types_of(loaded("out.parquet")).items() >= expected.items()
    assert run("evaluate", "out.parquet").metrics["accuracy"] == 1
    empty = through("predict", "-m", "model", saved(loaded("in.parquet")[:0], "empty.parquet"))
    assert not len(empty) and empty.schema == loaded("out.parquet").schema


def test_convert_writes_and_reads_it(model):
    folder = EXAMPLES / "whole-calls"
    run("convert", folder / "january", "-o", "calls.parquet")
    calls = run("convert", folder / "january")
    assert loaded("calls.parquet").to_pylist() == calls.rows
    assert types_of(through("predict", "-m", model, "calls.parquet"))["turn"] == "int64"
    table = folder / "dispositions.csv"
    saved(list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())))
    joined = run("convert", "calls.parquet", "--join", "in.parquet").rows
    expected = run("convert", "--join", table, stdin=calls.out).rows
    assert [row | {"file": ""} for row in joined] == [row | {"file": ""} for row in expected]
    [call] = run("convert", saved([{"call": 7, **turn} for turn in TURNS])).rows
    assert call["call"] == "7" and call["turns"][1]["text"] == "no picture"


def test_dates_and_figures(model):
    rows = [row | {"time": datetime.fromisoformat(row["time"])} for row in read_rows(DAY)]
    run("predict", "-m", model, saved(rows), "-o", "out.parquet")
    options = "trends", "--by", "time", "--period", "day"
    expected = run(*options, "--to", "tsv", stdin=run("predict", "-m", model, DAY).out).out
    assert run(*options, "out.parquet").out == expected
    assert "<html" in run("report", "out.parquet").out


def test_later_json_records_widen_the_columns():
    early = {"text": "hi", "n": 1, "id": 7, "late": None, "crm": {"a": 1}, "none": {}}
    late = {"TEXT": "\ud83d", "n": 1.5, "id": "x", "late": [1], "crm": {"b": "c"}, "extra": True}
    lines = (json.dumps(early) + "\n") * 20_000 + json.dumps(late)
    first, *_, last = through("preprocess", stdin=lines).drop(["tokens", "recipe"]).to_pylist()
    assert first == early | {"id": "7", "crm": {"a": 1, "b": None}, "none": "{}", "extra": None}
    del late["TEXT"]
    assert last == late | {"text": "?", "crm": {"a": None, "b": "c"}, "none": None}


def test_several_files_are_one_stream():
    names = saved([{"text": "a", "n": None}], "a.pq"), saved([{"n": 2, "text": "b"}], "b.pq")
    assert through("preprocess", *names)["n"].to_pylist() == [None, 2]
    assert through("preprocess", stdin="text\tn\nhi\t007\n")["n"].to_pylist() == ["007"]


def test_split_keeps_the_types_and_the_order():
    rows = [{"id": n, "label": float(n % 2), "text": f"call {n}"} for n in range(40)]
    run("split", saved(rows, row_group_size=7), "--train", "a.parquet", "--test", "b.parquet")
    train, test = (loaded(name).to_pylist() for name in ("a.parquet", "b.parquet"))
    assert len(test) == 4 and train == [row for row in rows if row not in test]
    assert run("stats", "--table", "classes", "b.parquet").column("label") == ["0", "1"]


def test_rows_of_any_type_can_be_chosen():
    texts = pa.array(["my bill", "no picture"], pa.string_view())
    table = TYPED.set_column(1, "text", texts).append_column("wait", [[timedelta(seconds=5)] * 2])
    table = loaded(saved(table))
    chosen = through("suggest", "in.parquet").select(table.column_names)
    assert chosen.schema == table.schema and len(chosen) == 2
    assert all(row in table.to_pylist() for row in chosen.to_pylist())
    assert run("preprocess", "in.parquet").column("wait") == ["0:00:05"] * 2


def test_pipes_gzip_and_workers_give_the_same_bytes(model):
    rows = pa.table({"text": [f"no picture on set {n}" for n in range(70_000)]})
    content = Path(saved(rows, row_group_size=30_000)).read_bytes()
    Path("in.parquet.gz").write_bytes(gzip.compress(content))
    predict = "predict", "-m", model, "--to", "parquet", "--jobs"
    expected = run(*predict, 1, "in.parquet").data
    assert (
        run(*predict, 2, stdin=content).data == run(*predict, 2, "in.parquet.gz").data == expected
    )
    assert pq.ParquetFile(io.BytesIO(expected)).num_row_groups == 2


def test_no_input_gives_a_valid_file():
    for command in "preprocess", "convert":
        content = run(command, "--to", "parquet").data
        assert not len(loaded(content)) and not run(command, stdin=content).out


def test_only_the_metadata_that_stays_true_is_kept():
    metadata = {"pandas": "{}", "org.apache.spark.sql.parquet.row.metadata": "{}"}
    name = saved(pa.table({"text": ["hi"]}, metadata=metadata))
    assert list(through("preprocess", name).schema.metadata) == [b"pandas"]


def test_bad_rows_are_numbered_and_set_aside_as_json():
    rows = [{"text": "a", "tv": 1}, {"text": "b", "tv": 0}, {"text": "c", "tv": 2}]
    command = "stats", saved(rows, row_group_size=2), "--flag-columns", "tv"
    assert "in.parquet:3: the flag 'tv' is '2'" in refusal(*command)
    run(*command, "--bad-rows", "bad.jsonl")
    assert read_rows(Path("bad.jsonl")) == rows[2:]
    assert "no label column among 'text', 'tv'" in refusal("train", "in.parquet")
    assert "no Parquet" in refusal("train", CALLS, "-o", "model.parquet", status=2)


def test_label_folder(model):
    Path("in").mkdir()
    saved(TYPED, "in/a.parquet")
    Path("in/b.txt").write_text("Agent: hello\nCaller: no picture\n")
    shell(f"callclass-label-folder -w 0 {model} in out --to parquet")
    assert loaded("out/labelled/a.parquet") == through("predict", "-m", model, "in/a.parquet")
    assert len(loaded("out/labelled/b.txt.parquet")) == 2
    Path("in/a.parquet").unlink()
    shell(f"callclass-label-folder -c -w 0 {model} in calls --to parquet")
    assert loaded("calls/labelled/b.txt.parquet")["turn"].to_pylist() == [2]


def test_damage_is_refused_in_one_line_and_leaves_no_output():
    good = run("preprocess", TEST, "--to", "parquet").data
    chance = random.Random(0)
    places = [chance.randrange(100, len(good) // 2) for _ in range(4)]
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in places]
    for content in b"", b"text\nhi\n", good[:-1], good[:99] + good[-999:], *flipped:
        Path("in.parquet").write_bytes(content)
        assert "damaged" in refusal("featurize", "in.parquet", "-o", "out.parquet")
        assert not Path("out.parquet").exists()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), rows), [text])


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
@pytest.mark.parametrize(
    ("size", "rows", "problem"),
    [(1 << 20, 1 << 20, "expands"), (4000, 1 << 20, "expands"), (17 << 20, 1, "16 MiB")],
)
@pytest.mark.parametrize("store_schema", [True, False])
def test_a_file_that_expands_is_refused_under_a_cap(size, rows, problem, store_schema):
    table = pa.table({"text": repeated("a" * size, rows)})
    saved(table, compression="zstd", store_schema=store_schema, write_statistics=False)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    assert problem in refusal("preprocess", "in.parquet", preexec_fn=cap)


def test_a_long_text_that_repeats_is_read_in_small_blocks():
    table = pa.table({"label": repeated("a", 20_000), "notes": repeated("a" * 20_000, 20_000)})
    saved(table.append_column("predicted", table["label"]), store_schema=False)
    assert run("evaluate", "in.parquet").metrics["rows"] == 20_000


def test_pandas_is_not_loaded():
    command = [sys.executable, "-X", "importtime", "-m", "callclass", "preprocess"]
    done = attempt([*command, saved(TYPED), "-o", "out.parquet"])
    assert done.status == 0 and "pyarrow" in done.err and "pandas.core" not in done.err


def test_a_column_of_alerts_is_text_even_if_there_is_none():
    run("trends", "-o", "quiet.parquet", stdin="predicted\nbill\n")
    assert pq.read_schema("quiet.parquet").field("alert").type == pa.string()
