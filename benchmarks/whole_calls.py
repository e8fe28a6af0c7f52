"""Measure whole calls, lists of labels, hypotheses and context. Prints Markdown.

    python benchmarks/whole_calls.py CORPORA [--part NAME]... [--validate] [--encoder NAME]

--validate scores rows held out of training, and never opens a test file.
"""

import csv
import gzip
import json
import random
import re
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

from inputs import plain_words, write_lines
from live_calls import Bench, texts
from measure import cost_of, parser_of_parts, print_findings

import callclass

MANY_CALLS = 100_000


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        if ".tsv" in path.suffixes:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return list(map(json.loads, file))


def micro_f1(answers, golds):
    pairs = [
        (set(answer.predicted), set(gold)) for answer, gold in zip(answers, golds, strict=True)
    ]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def calibration_error(claims):
    gaps = [0.0] * 15
    for confidence, is_right in claims:
        gaps[min(14, int(confidence * 15))] += is_right - confidence
    return sum(map(abs, gaps)) / len(claims)


def list_scores(name, answers, golds):
    pairs = list(zip(answers, golds, strict=True))
    whole = [(answer.confidence, set(answer.predicted) == set(gold)) for answer, gold in pairs]
    each = [
        (confidence, label in gold)
        for answer, gold in pairs
        for label, confidence in zip(answer.predicted, answer.confidences, strict=True)
    ]
    return {
        "Corpus": name,
        "Micro-F1": f"{micro_f1(answers, golds):.1f}",
        "Whole list right, %": f"{100 * fmean(r for _, r in whole):.1f}",
        "Calibration error of lists": f"{calibration_error(whole):.3f}",
        "Of labels": f"{calibration_error(each):.3f}",
    }


class Work:
    def __init__(self, folder, validate, encoder=None):
        self.folder, self.validate, self.encoder = folder, validate, encoder

    def answers(self, corpus, ending, label, folds=1, **options):
        """The rows that are tested, and what a model makes of them."""
        train = read(self.folder / corpus / f"train.{ending}")
        splits = [] if self.validate else [(train, read(self.folder / corpus / f"test.{ending}"))]
        for fold in range(folds if self.validate else 0):
            # Runs of rows stay together, since they may come from one call or one writer.
            held = [number // 40 % 5 == fold for number in range(len(train))]
            splits.append(
                [[r for r, h in zip(train, held, strict=True) if h == side] for side in (0, 1)]
            )
        rows, answers = [], []
        for trained, tested in splits:
            model = callclass.train(
                trained, [row[label] for row in trained], encoder=self.encoder, **options
            )
            rows, answers = rows + tested, answers + model.predict_all(tested)
        return rows, answers

    def accuracy(self, *corpus, **options):
        rows, answers = self.answers(*corpus, "label", **options)
        right = [
            row["label"] == answer.predicted for row, answer in zip(rows, answers, strict=True)
        ]
        return f"{100 * fmean(right):.1f}%"

    def star(self):
        rows, answers = self.answers("star-calls", "jsonl.gz", "label", folds=2)
        yield list_scores("star-calls", answers, [row["label"] for row in rows])
        found = [
            turn is not None and row["turns"][turn - 1].get("about") == label
            for row, answer in zip(rows, answers, strict=True)
            for label, turn in zip(answer.predicted, answer.turn, strict=True)
            if len(row["label"]) > 1 and any(each.get("about") == label for each in row["turns"])
        ]
        yield (
            "star-calls with several reasons: the quote is about its reason",
            f"{100 * fmean(found):.1f}%",
        )

    def nlupp(self):
        rows, answers = self.answers("nlupp-banking", "jsonl", "label", folds=5)
        yield list_scores("nlupp-banking", answers, [row["label"] for row in rows])

    def dstc2(self):
        corpus = "dstc2-nbest", "jsonl.gz"
        both = {"alternatives": "alternatives", "context_column": "prompt"}
        for name, options in ("alone", {}), ("with hypotheses and the prompt", both):
            yield f"dstc2-nbest {name}, accuracy", self.accuracy(*corpus, folds=2, **options)
        rows, answers = self.answers(*corpus, "acts", folds=2, **both)
        yield list_scores("dstc2-nbest's acts", answers, [row["acts"] for row in rows])

    def mrda(self):
        for name, context in (
            ("alone", []),
            ("with the last turn and speaker", ["previous", "speaker"]),
        ):
            yield (
                f"mrda-turns {name}, accuracy",
                self.accuracy("mrda-turns", "tsv.gz", context_column=context),
            )

    def search(self):
        bench, rng = Bench(self.folder, validate=self.validate), random.Random(0)
        (train, queries), chatter = bench.split("banking77"), texts(bench.split("mrda")[1])
        model = callclass.train(texts(train), [label for label, _ in train], encoder=self.encoder)
        queries = rng.sample(queries, 1000)
        starts = [rng.randrange(len(chatter) - 20) for _ in queries]
        idle = [chatter[start : start + 20] for start in starts]
        calls = [
            [*turns[:place], query, *turns[place:]]
            for turns, (_, query) in zip(idle, queries, strict=True)
            for place in [rng.randrange(21)]
        ]
        forms = {
            "turns": list,
            "one text": " ".join,
            "one text without punctuation": lambda turns: re.sub("[.?!,]", "", " ".join(turns)),
        }
        for name, form in forms.items():
            answers, empty = (model.predict_all(list(map(form, block))) for block in (calls, idle))
            right = [a.predicted == label for a, (label, _) in zip(answers, queries, strict=True)]
            taken = [
                is_right
                for is_right, a in zip(right, answers, strict=True)
                if a.decision == "accept"
            ]
            idle_accepted = fmean(answer.decision == "accept" for answer in empty)
            yield {
                "The call is given as": name.capitalize(),
                "Right, %": f"{100 * fmean(right):.1f}",
                "Accepted, %": f"{100 * len(taken) / len(right):.0f}",
                "Of those, right": f"{100 * fmean(taken):.0f}",
                "Accepted with no query": f"{100 * idle_accepted:.1f}",
            }

    def speed(self):
        """Each call swaps two of its turns for those of a call with the same labels."""
        rng, train = random.Random(0), read(self.folder / "star-calls/train.jsonl.gz")
        alike, calls = {}, []
        for row in train:
            alike.setdefault(tuple(row["label"]), []).extend(row["turns"])
        for number, row in enumerate(rng.choices(train, k=MANY_CALLS)):
            turns = list(row["turns"])
            for _ in range(2):
                turns[rng.randrange(len(turns))] = rng.choice(alike[tuple(row["label"])])
            spoken = [{"speaker": turn["speaker"], "text": turn["text"]} for turn in turns]
            calls.append({"call": f"c{number}", "label": row["label"], "turns": spoken})
        settings = "-loss ova -epoch 25 -lr 0.5 -wordNgrams 2 -bucket 200000 -dim 50 -thread 2"
        commands = {
            "callclass train": "callclass train calls.jsonl -o model",
            "callclass predict": "callclass predict -m model calls.jsonl -o out",
            "fastText supervised": f"fasttext supervised -input calls.txt -output peer {settings}",
            "fastText predict-prob": "fasttext predict-prob peer.bin calls.txt -1 0.5 >out",
        }
        with tempfile.TemporaryDirectory() as scratch:
            write_lines(Path(scratch, "calls.jsonl"), map(json.dumps, calls))
            lines = (
                [
                    *(f"__label__{label}" for label in call["label"]),
                    *(plain_words(t["text"]) for t in call["turns"]),
                ]
                for call in calls
            )
            write_lines(Path(scratch, "calls.txt"), map(" ".join, lines))
            for name, command in commands.items():
                if name.startswith("callclass") or shutil.which("fasttext"):
                    cost = cost_of(command, Path(scratch))
                    yield (
                        f"{name}, {MANY_CALLS:,} calls",
                        f"{cost.wall:.1f} s, {cost.megabytes:.0f} MB",
                    )


PARTS = ("star", "nlupp", "dstc2", "mrda", "search", "speed")


def main():
    parser = parser_of_parts(__doc__, PARTS)
    parser.add_argument("--encoder")
    options = parser.parse_args()
    work = Work(options.corpora, options.validate, options.encoder)
    rows = (row for part in options.part or PARTS for row in getattr(work, part)())
    print_findings("Whole calls", rows)


if __name__ == "__main__":
    main()
