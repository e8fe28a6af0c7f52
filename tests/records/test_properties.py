"""Seeded properties of the record layer, in process so that there can be many cases."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from callclass.core.errors import CallclassError
from callclass.core.files import open_output
from callclass.records import blocks, filtering
from callclass.records.bad_rows import setting_aside
from callclass.records.source import Source
from callclass.records.writer import Destination

PIECES = [*"ab1 ,;\"'=-\\{}", "\t", "\n", "\r", "é", "\u2028", "ค่", '""', "text", "😀"]
SEEDS = range(40)


def random_rows(rng, pieces=PIECES):
    def value():
        return "".join(rng.choices(pieces, k=rng.randrange(6)))

    return [{"id": f"r{n}", "text": value(), "note": value()} for n in range(rng.randint(1, 30))]


def copy(source, target, jobs=1, bad=None):
    """Pass a file through, adding each text's length."""
    with open_output(target) as sink, setting_aside(bad) as bad_rows:
        reading = Source((source,), bad_rows=bad_rows, prefix=target)

        def lengths(batch):
            return {target: [str(len(text)) for text in batch.fields["text"]]}

        filtering.run_filter(reading, [reading.text()], Destination(sink), lengths, jobs)
    return Path(target).read_bytes()


def save_jsonl(rows):
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("middle", ["tsv", "csv", "jsonl", "csv.gz"])
def test_formats_round_trip(seed, middle):
    pieces = [piece for piece in PIECES if middle != "tsv" or piece not in "\t\n\r"]
    rows = random_rows(random.Random(seed), pieces)
    save_jsonl(rows)
    copy("in.jsonl", f"middle.{middle}")
    back = [json.loads(line) for line in copy(f"middle.{middle}", "back.jsonl").split(b"\n")[:-1]]
    assert [{key: row[key] for key in rows[0]} for row in back] == rows
    assert [row["back.jsonl"] for row in back] == [str(len(row["text"])) for row in rows]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_csv_module_reads_what_is_written(seed):
    rows = random_rows(random.Random(seed), [piece for piece in PIECES if piece not in "=-\t\r"])
    save_jsonl(rows)
    sheet = csv.DictReader(io.StringIO(copy("in.jsonl", "out.csv").decode("utf-8-sig"), newline=""))
    assert [{key: row[key] for key in rows[0]} for row in sheet] == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ending", ["tsv", "csv", "jsonl", "json"])
def test_where_a_read_ends_changes_nothing_even_in_damaged_files(seed, ending, monkeypatch):
    rng = random.Random(seed)
    save_jsonl(random_rows(rng))
    clean = copy("in.jsonl", f"clean.{ending}")
    if ending == "json":
        clean = json.dumps(random_rows(rng), indent=[None, 0, 2][seed % 3]).encode()
    content = bytearray(clean.replace(b"\n", b"\r\n" if seed % 2 else b"\n"))
    for _ in range(seed % 4):
        content.insert(rng.randrange(30, len(content)), rng.choice(b'"\t\n,\xff}'))
    Path(f"in.{ending}").write_bytes(content)

    def outcome(block_bytes, jobs):
        monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
        monkeypatch.setattr(filtering, "_BACKLOG_CHARACTERS", block_bytes)
        try:
            return copy(f"in.{ending}", "out.jsonl", jobs, "bad"), Path("bad").read_bytes()
        except CallclassError as error:
            return str(error)

    whole = outcome(1 << 20, 1)
    assert [outcome(1, 1), outcome(rng.randint(2, 90), 1), outcome(64, 2)] == [whole] * 3


def read_back(name, monkeypatch, rng):
    """The rows, which must be the same wherever a read ends."""
    outputs = set()
    for block_bytes in 1 << 20, 1, rng.randint(2, 60):
        monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
        outputs.add(copy(name, "back.jsonl"))
    (output,) = outputs
    rows = [json.loads(line) for line in output.split(b"\n")[:-1]]
    return [{key: value for key, value in row.items() if key != "back.jsonl"} for row in rows]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_whatever_the_csv_module_writes_reads_back(seed, delimiter, monkeypatch):
    rng = random.Random(seed)
    # An apostrophe may be callclass's guard against formulas, which reading takes off.
    rows = random_rows(rng, [piece for piece in PIECES if piece != "'"])
    names = rng.sample(["id", "text", "note"], 3) if seed % 5 else ["text"]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])

    def written(*rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
        return text.getvalue()

    def is_also_several_rows(row):
        lines = io.StringIO(written(row.values()), newline="").readlines()
        return len(lines) > 1 and {line.count("\t") for line in lines} == {2}

    rows = [{name: row[name] for name in names} for row in rows]
    rows = [row for row in rows if delimiter != "\t" or not is_also_several_rows(row)]
    Path("in").write_bytes(written(names, *(row.values() for row in rows)).encode())
    if len(names) == 1 and delimiter != "\t":
        rows = [row for row in rows if "," not in row["text"] or delimiter == ","]
        Path("in.csv").write_bytes(written(names, *(row.values() for row in rows)).encode())
    assert read_back("in.csv" if Path("in.csv").exists() else "in", monkeypatch, rng) == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("between", [None, "", " ", "\r\n"])
def test_whatever_the_json_module_writes_reads_back(seed, between, monkeypatch):
    rng = random.Random(seed)
    rows = [{**row, "more": [{}, {"text": [1, {}]}]} for row in random_rows(rng)]
    style = {"indent": rng.choice([None, 0, 2, "\t"]), "ensure_ascii": seed % 2}
    if between is None:
        content = json.dumps(rows, **style)
    else:
        content = between.join(json.dumps(row, **style) for row in rows)
    Path("in").write_bytes(content.encode())
    assert read_back("in", monkeypatch, rng) == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("middle", ["tsv", "csv", "jsonl"])
def test_plain_lines_read_back_from_each_format(seed, middle, monkeypatch):
    rng = random.Random(seed)
    texts = ["hello", *(row["text"] for row in random_rows(rng, [*'ab "\\', '""']))]
    Path("in").write_text("".join(text + "\n" for text in texts))
    copy("in", f"middle.{middle}")
    assert [row["text"] for row in read_back(f"middle.{middle}", monkeypatch, rng)] == texts
