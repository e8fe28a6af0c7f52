import json
import re
import resource
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import KEPT, SEEDS, needs_encoder, read_rows, refusal, run

from callclass.classifiers.registry import ALGORITHMS
from callclass.core.errors import CallclassError
from callclass.core.files import open_output
from callclass.encoder.files import Files
from callclass.model import container
from callclass.model.container import FORMAT_VERSION, read_container, write_container
from callclass.model.loading import read_model


def sealed(header):
    """A file with a right checksum and nothing but this header."""
    body = b"callclass model %d\n" % FORMAT_VERSION + json.dumps(header).encode() + b"\n"
    body += bytes(-len(body) % 64)
    return body + zlib.crc32(body).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda data: SEEDS.read_bytes(), "not a callclass model"),
        (lambda data: b"", "not a callclass model"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:40], "damaged"),
        (lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "damaged"),
        (lambda data: re.sub(rb"\d+", b"9", data, count=1), "upgrade callclass"),
        (
            lambda data: sealed({"arrays": [["w", "<f4", [10**6, 10**6]]]}),
            "shorter than its header",
        ),
        (lambda data: sealed({"arrays": [["w", "|O", [1]]]}), "damaged"),
        (lambda data: sealed([]), "damaged"),
    ],
)
def test_a_wrong_file_is_refused_in_one_line_and_little_memory(model, spoil, expected):
    Path("m").write_bytes(spoil(model.read_bytes()))
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))}
    assert expected in refusal("predict", "-m", "m", stdin="hello\n", **limit)


def test_a_model_can_be_gzipped_or_piped(model):
    run("train", SEEDS, "-o", "m.gz")
    piped = run("predict", "-m", "-", SEEDS, stdin=run("train", SEEDS).data)
    assert run("predict", "-m", "m.gz", SEEDS).data == piped.data


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("version", [1, FORMAT_VERSION])
def test_a_missing_or_misshapen_array_is_refused(algorithm, version, monkeypatch):
    path = KEPT / f"1-{'encoder' if algorithm == 'blend' else algorithm}.model"
    if version > 1:
        read_model(str(path)).save("newer")
        path = "newer"
    _, header, arrays = read_container(str(path))
    monkeypatch.setattr(container, "FORMAT_VERSION", version)
    # A model need have no pairs, and a later round of boosting may share the first's arrays.
    for name in (name for name in arrays if not re.search("grams2|classifier/[1-9]", name)):
        rest = {key: array for key, array in arrays.items() if key != name}
        for changed in rest, {**arrays, name: np.zeros((2, 2, 2, 2), arrays[name].dtype)}:
            with open_output("m") as sink:
                write_container(sink, header, changed)
            with pytest.raises(CallclassError, match="damaged"):
                read_model("m")


@pytest.mark.parametrize(
    "change", [lambda idf: idf + np.float32(3e38), lambda idf: idf.astype("f2")]
)
def test_numbers_that_no_training_gives_are_refused(change, monkeypatch):
    _, header, arrays = read_container(str(KEPT / "1-subword.model"))
    monkeypatch.setattr(container, "FORMAT_VERSION", 1)
    name = "features/subwords/term_idf"
    with open_output("m") as sink:
        write_container(sink, header, {**arrays, name: change(arrays[name])})
    assert "damaged" in refusal("predict", "-m", "m", stdin="no picture\n")


def test_there_is_a_kept_model_of_every_version():
    versions = {path.name.partition("-")[0] for path in KEPT.glob("*.model")}
    assert versions == {str(version) for version in range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=[needs_encoder] * ("encoder" in path.name))
        for path in sorted(KEPT.glob("*.model"))
    ],
)
def test_a_kept_model_predicts_as_it_did(path):
    if "encoder" in path.name:
        kept = read_model(str(path)).featuriser.encoder.identity.location
        kept.moved_to(Files(kept.name, kept.revision, frozenset(kept.needed)))  # this downloads it
    then = [row for row in read_rows(KEPT / "predictions.tsv") if row["model"] == path.name]
    now = run("predict", "-m", path, stdin="".join(row["text"] + "\n" for row in then)).rows
    assert then and [row["predicted"] for row in now] == [row["predicted"] for row in then]
    confidences = [[float(row["confidence"]) for row in rows] for rows in (now, then)]
    assert confidences[0] == pytest.approx(confidences[1], abs=0.001)
