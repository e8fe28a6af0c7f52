"""Measure --encoder minilm with all labels, and its cost beside onnxruntime alone.

CORPORA holds banking77, clinc150 and multidogo-reasons. few_labels.py measures it with few labels.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inputs import read_rows, write_lines
from measure import cost_of, metrics_of, output_of, print_table, quoted

from callclass.encoder.location import locate

ALONE = f"python {quoted(Path(__file__).with_name('onnx_alone.py'))}"


def accuracy(model: str, files: str, folder: Path, options: str = "") -> dict[str, str]:
    return metrics_of(
        f"callclass predict -m {model} {files} | callclass evaluate {options}", folder
    )


def all_labels(corpora: Path, folder: Path) -> Iterator[list[str]]:
    location = locate("minilm")
    alone = f"{ALONE} {quoted(location.folder())} {location.weights}"
    for name in "banking77", "clinc150", "multidogo-reasons":
        train, test, stray = (corpora / name / f"{f}.tsv" for f in ("train", "test", "oos-test"))
        training = cost_of(f"callclass train --encoder minilm {quoted(train)} -o m", folder, 3).wall
        labelling = cost_of(f"callclass predict -m m {quoted(train)}", folder, 3).wall
        floor = cost_of(f"{alone} {quoted(train)}", folder, 3).wall
        scores = accuracy("m", quoted(test), folder)
        auroc = ""
        if stray.exists():
            options = f"--out-of-scope {read_rows(stray)[0][0]}"
            auroc = accuracy("m", f"{quoted(test)} {quoted(stray)}", folder, options)["auroc"]
        times = [f"{seconds:.1f} ({seconds / floor:.2f})" for seconds in (training, labelling)]
        yield [name, scores["accuracy"], scores["calibration_error"], auroc, f"{floor:.1f}", *times]


def taught(corpora: Path, folder: Path) -> Iterator[list[str]]:
    """The recipe in docs/encoder.md, from the published five examples a class."""
    for name in "banking77", "clinc150":
        seeds, test = quoted(corpora / name / "train-5.tsv"), quoted(corpora / name / "test.tsv")
        write_lines(
            folder / "pool.txt", (text for _, text in read_rows(corpora / name / "train.tsv"))
        )
        output_of(
            f"""set -e
            callclass train {seeds} --unlabelled pool.txt -o plain
            callclass train {seeds} --unlabelled pool.txt --encoder minilm -o teacher
            callclass predict -m teacher pool.txt -o taught.tsv
            callclass train taught.tsv --label-column predicted --weight-column confidence -o fast
            """,
            folder,
        )
        scores = [accuracy(model, test, folder) for model in ("plain", "teacher", "fast")]
        yield [name, *(each["accuracy"] for each in scores), scores[-1]["calibration_error"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        headings = ["Corpus", "Accuracy", "Calibration error", "Out-of-scope AUROC"]
        headings += ["onnxruntime alone, s", "train, s (ratio)", "predict, s (ratio)"]
        print_table("All labels", headings, all_labels(given.corpora, Path(scratch)))
        headings = ["Corpus", "No encoder", "Teacher", "Taught default", "Its calibration error"]
        print_table("Teaching the default", headings, taught(given.corpora, Path(scratch)))
