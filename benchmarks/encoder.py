"""Measure the encoders: accuracy, speed, Thai, distillation, and likeness to the makers' vectors.

CORPORA holds banking77, clinc150, multidogo-reasons and truevoice-th. few_labels.py measures them
with few English labels.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
from inputs import Row, read_rows, write_lines
from measure import cost_of, metrics_of, output_of, print_table, quoted

from callclass.api.keywords import training_options
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.label_column import parse_labels
from callclass.data.splits import first_of_each_class
from callclass.encoder.encoder import Encoder
from callclass.encoder.transformer import built
from callclass.learning import training

ENGLISH = ("banking77", "clinc150", "multidogo-reasons")
PUBLISHED = ("minilm", "mpnet", "multilingual", "intfloat/e5-small-v2")
REPEATS, COMPARED_TEXTS = 5, 100


def accuracy(model: str, files: str, folder: Path, options: str = "") -> dict[str, str]:
    return metrics_of(
        f"callclass predict -m {model} {files} | callclass evaluate {options}", folder
    )


def figures(runs: list[dict[str, str]]) -> list[str]:
    """The mean accuracy, in percent, and the mean calibration error."""
    right, error = (fmean(float(r[m]) for r in runs) for m in ("accuracy", "calibration_error"))
    return [f"{100 * right:.1f}", f"{error:.3f}"]


def auroc_of(corpus: Path, folder: Path) -> str:
    """Of the model `m`, if the corpus has calls that are out of scope."""
    if not (outside := corpus / "oos-test.tsv").exists():
        return ""
    files = f"{quoted(corpus / 'test.tsv')} {quoted(outside)}"
    return accuracy("m", files, folder, f"--out-of-scope {read_rows(outside)[0][0]}")["auroc"]


def five_a_class(rows: list[Row], seed: int) -> list[Row]:
    labels = np.unique([label for label, _ in rows], return_inverse=True)[1]
    return [rows[row] for row in np.flatnonzero(first_of_each_class(labels, 5, seed))]


def all_labels(corpora: Path, folder: Path, encoder: str) -> Iterator[list[str]]:
    for name in ENGLISH:
        train, test = corpora / name / "train.tsv", corpora / name / "test.tsv"
        seconds = cost_of(f"callclass train --encoder {encoder} {quoted(train)} -o m", folder).cpu
        scores, facts = (
            accuracy("m", quoted(test), folder),
            metrics_of("callclass inspect m", folder),
        )
        encoded = f"{100 * float(facts.get('held_out_encoded', 1)):.0f}"
        yield [
            name,
            *figures([scores]),
            auroc_of(corpora / name, folder),
            encoded,
            f"{seconds:.0f}",
        ]


def speed(corpora: Path, folder: Path, encoder: str, programs: list[str]) -> Iterator[list[str]]:
    """Of `predict` on the test rows, less its time on one row. The programs take turns."""
    write_lines(folder / "one.txt", ["hello"])
    for name in ENGLISH[:2]:
        train, test = corpora / name / "train.tsv", corpora / name / "test.tsv"
        times: dict[str, list[float]] = {}
        for place, program in enumerate(programs):
            output_of(f"{program} train --encoder {encoder} {quoted(train)} -o m{place}", folder)
        for place, program in list(enumerate(programs)) * REPEATS:
            predict = f"{program} predict --jobs 1 -m m{place}"
            whole, start = (cost_of(f"{predict} {f}", folder) for f in (quoted(test), "one.txt"))
            times.setdefault(predict, []).append(whole.cpu - start.cpu)
        for program, durations in zip(programs, times.values(), strict=True):
            yield [name, program, f"{len(read_rows(test)) / median(durations):,.0f}"]


def thai(corpora: Path, folder: Path, count: int) -> Iterator[list[str]]:
    train, test = (corpora / "truevoice-th" / f"{f}.tsv" for f in ("train", "test"))
    rows = read_rows(train)
    draws = [folder / f"draw{seed}.tsv" for seed in range(count)]
    for seed, draw in enumerate(draws):
        write_lines(draw, ["label\ttext", *map("\t".join, five_a_class(rows, seed))])
    for name, files in ("5 a class", draws), ("All", [train]):
        for options in "", "--encoder multilingual", "--encoder multilingual --distil":
            runs = []
            for file in files:
                output_of(f"callclass train {options} {quoted(file)} -o m", folder)
                runs.append(accuracy("m", quoted(test), folder))
            yield [name, options and f"`{options}`", *figures(runs)]


def likeness(corpora: Path, folder: Path, python: str) -> Iterator[list[str]]:
    """Cosines to the vectors of sentence-transformers, which `python` has."""
    for name in PUBLISHED:
        texts = []
        for corpus in (*ENGLISH, *["truevoice-th"] * (name == "multilingual")):
            rows = read_rows(corpora / corpus / "train.tsv")
            texts += [text for _, text in rows[:: len(rows) // COMPARED_TEXTS][:COMPARED_TEXTS]]
        shipped = Encoder.named(name)
        copy = Path(shutil.copytree(shipped.identity.location.folder(), folder / Path(name).name))
        config = json.loads((copy / "config.json").read_text())
        (copy / "model.onnx").write_bytes(
            built(copy / "model.safetensors", config, quantised=False)
        )
        job = json.dumps([(str(copy), "query: " * ("e5" in name), texts)]).encode()
        oracle = [python, Path(__file__).with_name("encoder_oracle.py")]
        (expected,) = json.loads(subprocess.check_output(oracle, input=job))
        exact, rounded = (
            (encoder.encode(texts) * expected).sum(axis=1)
            for encoder in (Encoder.named(str(copy / "model.onnx")), shipped)
        )
        yield [name, *(f"{cosine:.6f}" for cosine in (exact.min(), rounded.min(), rounded.mean()))]


def distilled(corpus: Path, folder: Path, encoder: Encoder, count: int) -> Iterator[list[str]]:
    """Trained in this process, so that each text is encoded once."""
    rows, test = read_rows(corpus / "train.tsv"), quoted(corpus / "test.tsv")
    pool, published = Calls.of([text for _, text in rows]), [read_rows(corpus / "train-5.tsv")]
    seeds = [read_rows(corpus / f"seeds-{draw + 1}.tsv") for draw in range(count)]
    drawn = [five_a_class(rows, seed) for seed in range(count)]
    options = training_options(
        "subword", {}, encoder="-", distil=True, read_encoder=lambda _: encoder
    )
    for name, draws, unlabelled in (
        ("All", [rows], None),
        ("5 a class, published", published, None),
        ("5 a class, published, and the pool", published, pool),
        ("5 a class", drawn, None),
        ("1 a class and the pool", seeds, pool),
        ("5 a class and the pool", drawn, pool),
    ):
        runs = []
        for labelled in draws:
            labels, texts = map(list, zip(*labelled, strict=True))
            dataset = Dataset.of(Calls.of(texts), parse_labels(labels, "labels", None, str))[0]
            training.train(dataset, options.with_recipe(options.recipe), unlabelled).save(
                folder / "m"
            )
            runs.append(accuracy("m", test, folder))
        size = (folder / "m").stat().st_size / 1e6
        auroc = auroc_of(corpus, folder) if len(draws) == 1 else ""
        yield [corpus.name, name, *figures(runs), auroc, f"{size:.1f}"]


def all_distilled(corpora: Path, folder: Path, encoder: str, count: int) -> Iterator[list[str]]:
    for name in ENGLISH[:2]:
        yield from distilled(corpora / name, folder, Encoder.named(encoder), count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("part", choices=["all-labels", "speed", "thai", "distil", "likeness"])
    parser.add_argument("--encoder", default="minilm", help="for all-labels, speed and distil")
    parser.add_argument("--beside", action="append", default=[], help="another callclass to time")
    parser.add_argument("--oracle", default="python", help="a Python with sentence-transformers")
    parser.add_argument("--draws", type=int, default=5, help="of few rows, for thai and distil")
    given = parser.parse_args()
    measure, headings = {
        "all-labels": (
            partial(all_labels, encoder=given.encoder),
            "Corpus,Accuracy,Calibration error,Out-of-scope AUROC,% encoded,CPU s to train",
        ),
        "speed": (
            partial(speed, encoder=given.encoder, programs=["callclass", *given.beside]),
            "Corpus,Program,Rows a CPU second",
        ),
        "thai": (partial(thai, count=given.draws), "Labels,Options,Accuracy,Calibration error"),
        "distil": (
            partial(all_distilled, encoder=given.encoder, count=given.draws),
            "Corpus,Labels,Accuracy,Calibration error,Out-of-scope AUROC,Model MB",
        ),
        "likeness": (
            partial(likeness, python=given.oracle),
            "Encoder,Worst unquantised,Worst as shipped,Mean as shipped",
        ),
    }[given.part]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(given.part, headings.split(","), measure(given.corpora, Path(scratch)))
