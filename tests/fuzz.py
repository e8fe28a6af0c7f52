"""Fuzz the record readers or the model loader: python tests/fuzz.py records|models SECONDS.

It runs outside the test suite. Anything but a clean result or a CallclassError is a finding, and
its input is saved in the current folder. Make each finding a test.
"""

import faulthandler
import random
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
from callclass.text.options import TextOptions
from callclass.workflows.annotate import advance
from callclass.workflows.evaluate import Questions, evaluate
from callclass.workflows.inspect import describe
from callclass.workflows.label import Routing, label
from callclass.workflows.split import split

from callclass.core.errors import CallclassError
from callclass.core.files import open_output
from callclass.model.container import read_container, write_container
from callclass.model.model import load_model
from callclass.records import blocks
from callclass.records.bad_rows import setting_aside
from callclass.records.source import Source
from callclass.records.writer import Destination

MODELS = sorted((Path(__file__).parent / "models").glob("*.model"))
SAMPLES = [
    b"no picture\n\nmy bill?\n",
    b'id\tlabel\ttext\n1\ta\tno picture\n2\t"b"\t"my ""bill"""\n',
    b'Title\nlabel,text\r\na,"no,\npicture"\r\nb,\'=1\r\n',
    b"label;predicted;confidence;decision\na;a;0,9;accept\nb;a;0.1;reject\n",
    b'{"label": 1, "text": "no picture", "r": [{"t": "a"}]}\n'
    b'{"r": [], "Text": null, "label": "b"}\n',
    b"text\ttokens\trecipe\nNo picture\tno picture\ttokenize\n",
    b"label\tfeatures\trecipe\na\tno:1 <s>+no:2 a+b+c:0.5\ttokenize ngrams=2\n",
    b'{"tokens": ["no", "tv"], "recipe": "tokenize", "label": "a", "predicted": "a"}\n',
]
SPLICES = [
    *(bytes([byte]) for byte in b"\t\n\r\",;{}[]:+\\' \0\xff%=@"),
    *b"text label tokens features recipe null 1e999 \\ud83d".split(),
    *b"\xef\xbb\xbf \xe0\xb8\x84 \xc2\x85".split(),
]
ODD_VALUES = [
    None,
    -1,
    0,
    2**70,
    1e308,
    "",
    "x",
    "\ud83d",
    [],
    [[]],
    {},
    {"a": {}},
    True,
    "c45",
    "adaboost",
]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(0, 5)):
        at = chance.randrange(len(data) + 1)
        other = chance.choice(SAMPLES)
        piece = chance.choice([b"", chance.choice(SPLICES), other[chance.randrange(len(other)) :]])
        data[at : at + chance.choice([0, 0, 1, 6])] = piece
    return bytes(data)


def try_records(chance, folder, model):
    path = folder / chance.choice(["in", "in", "in.tsv", "in.csv", "in.jsonl"])
    path.write_bytes(mutated(chance.choice(SAMPLES), chance))
    yield path
    blocks.BLOCK_BYTES = chance.choice([3, 40, 1 << 19])
    with open_output("/dev/null") as sink, setting_aside(chance.choice([None, "/dev/null"])) as bad:
        source = Source(
            [str(path)] * chance.choice([1, 2]),
            chance.choice([None] * 8 + ["tsv", "csv", "jsonl", "lines"]),
            chance.choice([None] * 8 + ["cp1252", "utf-16", "utf-32", "shift_jis", "utf-7"]),
            chance.choice([()] * 9 + [("label", "text")]),
            chance.choice([()] * 6 + [("r.*.t",), ("r.0.t", "text")]),
            prefix=chance.choice(["", "", "x_"]),
            bad_rows=bad,
        )
        out = Destination(sink, chance.choice([None, "tsv", "csv", "jsonl"]))
        table = chance.choice(["summary", "errors", "thresholds"])
        chance.choice(
            [
                lambda: advance(source, out, TextOptions(), "features", 1),
                lambda: label(source, out, model, Routing(0.7, 0.3), top=2, explain=True, jobs=1),
                lambda: evaluate(source, out, Questions(table, None, None, None, None, ())),
                lambda: split(
                    source, out, out, share=0.5, per_class=None, group_column=None, seed=0
                ),
            ]
        )()


def try_models(chance, folder, _):
    """The checksum stops blind changes, so these are made inside it."""
    header, arrays = read_container(str(chance.choice(MODELS)))
    for _ in range(chance.randint(1, 2)):
        if chance.random() < 0.3:
            part = chance.choice([header, header["parameters"], header["facts"]])
            if isinstance(part, dict):
                part[chance.choice([*part, "x"])] = chance.choice(ODD_VALUES)
            continue
        name = chance.choice(list(arrays))
        array = arrays[name].copy()
        if array.size and chance.random() < 0.6:
            odd = np.array(chance.choice([0, -1, 1, 2, 7, 200, 2**31 - 1, 3e38, -3e38]))
            with np.errstate(all="ignore"):
                array.flat[chance.randrange(array.size)] = odd.astype(array.dtype)
        else:
            with np.errstate(all="ignore"):
                retyped = array.astype(chance.choice(["f2", "f8", "i1", "i8", "u1", "u8"]))
            array = chance.choice(
                [array[:-1], array[:0], array[::-1], array.T, array[None], retyped]
            )
        arrays[name] = array
    path = folder / "model"
    path.write_bytes(b"")
    with path.open("wb") as file:
        write_container(file, header, arrays)
    yield path
    model = load_model(str(path))
    (folder / "calls").write_text("no picture at all\n\nmy bill is wrong\nzzz\n")
    with open_output("/dev/null") as sink:
        source = Source([str(folder / "calls")])
        label(source, Destination(sink), model, Routing(0.7, 0.3), top=2, explain=True, jobs=1)
    for table in "summary", "classes", "terms", "rules":
        describe(model, table, 3)


def main(target, seconds):
    warnings.simplefilter("error")
    model = load_model(str(next(path for path in MODELS if "subword" in path.name)))
    end, seed, seen = time.monotonic() + seconds, random.randrange(10**9), set()
    first = seed
    with tempfile.TemporaryDirectory() as scratch:
        while time.monotonic() < end:
            seed += 1
            faulthandler.dump_traceback_later(60, exit=True)
            trial = {"records": try_records, "models": try_models}[target](
                random.Random(seed), Path(scratch), model
            )
            path = next(trial)
            try:
                next(trial, None)
            except CallclassError:
                pass
            except Exception as error:
                ours = [
                    f
                    for f in traceback.extract_tb(error.__traceback__)
                    if "callclass/" in f.filename
                ]
                if (place := (ours[-1].filename, ours[-1].lineno)) not in seen:
                    seen.add(place)
                    Path(f"finding-{seed}").write_bytes(path.read_bytes())
                    print(f"finding-{seed}: {place}: {error!r}"[:400], flush=True)
    print(f"{seed - first:,} inputs, {len(seen)} findings")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], float(sys.argv[2])))
