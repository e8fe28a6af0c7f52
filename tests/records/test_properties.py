"""Seeded properties of the record layer, in process so that there can be many cases."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from callclass.errors import CallclassError
from callclass.streams import blocks, filtering
from callclass.streams.bad_rows import setting_aside
from callclass.streams.files import open_output
from callclass.streams.reader import Source
from callclass.streams.writer import Destination

PIECES = [*"ab1 ,;\"'=-\\{}", "\t", "\n", "é", "\u2028", "ค่", '""', "text", "😀"]
SEEDS = range(40)


def random_rows(chance, pieces=PIECES):
    def value():
        return "".join(chance.choices(pieces, k=chance.randrange(6)))

    return [{"id": f"r{n}", "text": value(), "note": value()} for n in range(chance.randint(1, 30))]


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
    pieces = [piece for piece in PIECES if middle != "tsv" or piece not in "\t\n"]
    rows = random_rows(random.Random(seed), pieces)
    save_jsonl(rows)
    copy("in.jsonl", f"middle.{middle}")
    back = [json.loads(line) for line in copy(f"middle.{middle}", "back.jsonl").split(b"\n")[:-1]]
    assert [{key: row[key] for key in rows[0]} for row in back] == rows
    assert [row["back.jsonl"] for row in back] == [str(len(row["text"])) for row in rows]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_csv_module_reads_what_is_written(seed):
    rows = random_rows(random.Random(seed), [piece for piece in PIECES if piece not in "=-\t"])
    save_jsonl(rows)
    sheet = csv.DictReader(io.StringIO(copy("in.jsonl", "out.csv").decode("utf-8-sig"), newline=""))
    assert [{key: row[key] for key in rows[0]} for row in sheet] == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ending", ["tsv", "csv", "jsonl"])
def test_where_a_read_ends_changes_nothing_even_in_damaged_files(seed, ending, monkeypatch):
    chance = random.Random(seed)
    save_jsonl(random_rows(chance))
    content = bytearray(
        copy("in.jsonl", f"clean.{ending}").replace(b"\n", b"\r\n" if seed % 2 else b"\n")
    )
    for _ in range(seed % 4):
        content.insert(chance.randrange(30, len(content)), chance.choice(b'"\t\n,\xff}'))
    Path(f"in.{ending}").write_bytes(content)

    def outcome(block_bytes, jobs):
        monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
        monkeypatch.setattr(filtering, "_BACKLOG_CHARACTERS", block_bytes)
        try:
            return copy(f"in.{ending}", "out.jsonl", jobs, "bad"), Path("bad").read_bytes()
        except CallclassError as error:
            return str(error)

    whole = outcome(1 << 20, 1)
    assert [outcome(1, 1), outcome(chance.randint(2, 90), 1), outcome(64, 2)] == [whole] * 3
