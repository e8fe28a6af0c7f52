"""Measure whether confidence holds on what a phone line brings. Prints Markdown.

    python benchmarks/live_calls.py CORPORA [STOP_LIST] [--part NAME]... [--validate]

STOP_LIST has a word a line. "Claimed" is the mean confidence of the accepted rows, and "right" is
their precision. --validate scores rows held out of training, and never opens a test file.
"""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean

from inputs import Row, read_rows
from measure import Finding, parser_of_parts, print_findings

import callclass
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.data.label_column import parse_labels
from callclass.learning.calibrate import calibrate

CORPORA = (
    *("banking77", "clinc150", "multidogo-reasons", "multidogo"),
    *("dstc2", "mrda", "truevoice-th", "hint3-sofmattress"),
)
MOST_POOL = 15_000


def shuffled(items, seed):
    return random.Random(seed).sample(items, len(items))


def texts(rows):
    return [text for _, text in rows]


def fit(rows, **options):
    return callclass.train(texts(rows), [label for label, _ in rows], **options)


def per_class(rows, count, seed):
    classes = {}
    for row in shuffled(rows, seed):
        classes.setdefault(row[0], []).append(row)
    return [row for members in classes.values() for row in members[:count]]


def accepted(model, some):
    return 100 * fmean(answer.decision == "accept" for answer in model.predict_all(some))


def scores(model, rows):
    """Percentages, but for the calibration error."""
    answers = model.predict_all(texts(rows))
    right = [answer.predicted == label for answer, (label, _) in zip(answers, rows, strict=True)]
    taken = [row for row, answer in enumerate(answers) if answer.decision == "accept"]
    gaps = [0.0] * 15
    for answer, is_right in zip(answers, right, strict=True):
        gaps[min(14, int(answer.confidence * 15))] += is_right - answer.confidence
    return {
        "accuracy": 100 * fmean(right),
        "accepted": 100 * len(taken) / len(rows),
        "claimed": 100 * fmean([answers[row].confidence for row in taken] or [0]),
        "right": 100 * fmean([right[row] for row in taken] or [0]),
        "error": sum(map(abs, gaps)) / len(rows),
    }


def promise(found):
    return "{accepted:.0f}% accepted, claimed {claimed:.0f}, right {right:.0f}".format(**found)


class Bench:
    def __init__(self, folder, stop_list=None, validate=False, draws=5):
        self.folder, self.stop_list, self.validate, self.draws = folder, stop_list, validate, draws
        self.split, self.model = cache(self._split), cache(lambda name: fit(self.split(name)[0]))

    def _split(self, name) -> tuple[list[Row], list[Row]]:
        train = read_rows(self.folder / name / "train.tsv")
        if not self.validate:
            return train, read_rows(self.folder / name / "test.tsv")
        if (self.folder / name / "valid.tsv").exists():
            return train, read_rows(self.folder / name / "valid.tsv")
        # Neighbouring rows may come from one call, but some files are sorted by label.
        mixed, held = shuffled(train, 0), min(4000, len(train) // 5)
        return mixed[held:], mixed[:held]

    def pool(self, name):
        return texts(shuffled(self.split(name)[0], 0)[:MOST_POOL])

    def oos_texts(self):
        if not self.validate:
            return texts(read_rows(self.folder / "clinc150/oos-test.tsv"))
        files = "clinc150/oos-valid.tsv", "hint3-sofmattress/train.tsv"
        return [text for file in files for text in texts(read_rows(self.folder / file))]

    def usual(self) -> Iterator[Finding]:
        for name in CORPORA:
            found = scores(self.model(name), self.split(name)[1])
            yield {"Corpus": name, "Calibration error": f"{found['error']:.3f}"}
        file = "oos-valid.tsv" if self.validate else "oos-test.tsv"
        in_scope, out_of_scope = (
            [answer.confidence for answer in self.model("clinc150").predict_all(texts(rows))]
            for rows in (self.split("clinc150")[1], read_rows(self.folder / "clinc150" / file))
        )
        auroc = fmean((a > b) + (a == b) / 2 for a in in_scope for b in out_of_scope)
        yield "Out-of-scope AUROC, clinc150", f"{auroc:.3f}"

    def junk(self) -> Iterator[Finding]:
        for name, share in self._accepted_junk():
            yield {"Input": name, "Accepted, %": f"{share:.1f}"}

    def _accepted_junk(self) -> Iterator[tuple[str, float]]:
        model, junk = self.model("banking77"), self.oos_texts()
        yield "clinc150's out-of-scope queries", accepted(model, junk)
        yield "Each of them said ten times over", accepted(model, [f"{t} " * 10 for t in junk])
        train = self.split("banking77")[0]
        labels = sorted({label for label, _ in train})
        pairs = (shuffled(labels, seed)[:2] for seed in range(10))
        shares = [accepted(fit([row for row in train if row[0] in two]), junk) for two in pairs]
        yield "The queries, on ten models of two classes: the mean", fmean(shares)
        yield "The worst of those ten", max(shares)
        words = " ".join(texts(self.split("mrda")[1])).split()
        stretches = [" ".join(words[start : start + 1000]) for start in range(0, 60_000, 1000)]
        yield "Sixty 1,000-word stretches of mrda", accepted(model, stretches)
        if self.stop_list:
            alone = [*self.stop_list.read_text().split(), *"0123456789"]
            yield "Each stop word and digit, alone", accepted(model, alone)

    def leaks(self) -> Iterator[Finding]:
        train, test = self.split("banking77")
        for copies in 1, 5:
            model = fit(per_class(train, 5, 0) * copies)
            found, held_out = scores(model, test), model.facts["held_out_accuracy"]
            accuracies = f"accuracy held out {100 * held_out:.0f}, true {found['accuracy']:.0f}"
            yield f"Five rows a class, times {copies}", f"{promise(found)}; {accuracies}"
        shares = []
        for rng in map(random.Random, range(10)):
            words = [f"w{number}" for number in range(2000)]
            rows = [(rng.choice("ab"), " ".join(rng.sample(words, 10))) for _ in range(1400)]
            shares.append(accepted(fit(rows[:400], select="chi2", top=200), texts(rows[400:])))
        yield "Coin-flip labels, 200 terms by chi2: worst of ten", f"{max(shares):.1f}% accepted"

    def missing_reasons(self) -> Iterator[Finding]:
        for name in CORPORA[:3]:
            (train, test), shares = self.split(name), []
            labels = sorted({label for label, _ in train})
            for seed in range(self.draws):
                half = set(shuffled(labels, seed)[::2])
                rows = per_class([row for row in train if row[0] in half], 5, seed)
                models = fit(rows), fit(rows, unlabelled=self.pool(name))
                parts = (
                    [t for label, t in test if (label in half) == is_known]
                    for is_known in (False, True)
                )
                shares.append([accepted(model, part) for part in parts for model in models])
            yield (
                f"Five rows for half of the reasons, without and with the pool, {name}",
                "the other half {:.1f}%, {:.1f}% accepted; this half {:.1f}%, {:.1f}%".format(
                    *map(fmean, zip(*shares, strict=True))
                ),
            )

    def few_rows(self) -> Iterator[Finding]:
        for name, count in ((name, count) for name in CORPORA for count in (1, 2)):
            train, test = self.split(name)
            for way, pool in ("alone", None), ("and the pool", self.pool(name)):
                models = (
                    fit(per_class(train, count, s), unlabelled=pool) for s in range(self.draws)
                )
                found = [scores(model, test) for model in models]
                yield f"{count} a class {way}, {name}", "; ".join(map(promise, found))

    def pool_gain(self) -> Iterator[Finding]:
        """On the corpora that few_labels.py leaves out."""
        for name in CORPORA[3:]:
            (train, test), pool, cells, worst = self.split(name), self.pool(name), {}, 100.0
            for count in 1, 5, 20:
                gains, used = [], False
                for rows in (per_class(train, count, seed) for seed in range(self.draws)):
                    alone, helped = fit(rows), fit(rows, unlabelled=pool)
                    gains.append(scores(helped, test)["accuracy"] - scores(alone, test)["accuracy"])
                    used |= "pool_rows" in helped.facts
                cells[f"{count} a class"] = f"{fmean(gains):+.1f}" if used else "Unused"
                worst = min(worst, *gains)
            yield {"Points gained": name, **cells, "Worst draw": f"{worst:+.1f}"}

    def spoken_pool(self) -> Iterator[Finding]:
        """Written examples, and spoken turns as the pool. Half of those are the validation rows."""
        folder = self.folder / "natcs-banking"
        examples, turns = (read_rows(folder / file) for file in ("examples.tsv", "turns.tsv"))
        reasons, mixed = {label for label, _ in examples}, shuffled(turns, 0)
        rows = [row for row in (mixed[::2] if self.validate else turns) if row[0] in reasons]
        for way, pool in ("Written examples", None), ("With spoken turns as pool", texts(turns)):
            found = scores(fit(examples, unlabelled=pool), rows)
            yield {
                "natcs-banking": way,
                "Accuracy, %": f"{found['accuracy']:.1f}",
                "Calibration error": f"{found['error']:.3f}",
                "Accepted, %": f"{found['accepted']:.0f}",
            }

    def thresholds(self) -> Iterator[Finding]:
        for name, target in ("clinc150", 0.95), ("hint3-sofmattress", 0.85):
            rows = [*self.split(name)[1], *read_rows(self.folder / name / "oos-test.tsv")]
            usual = scores(self.model(name), rows)
            found, refused = [], 0
            for seed in range(20):
                mixed = shuffled(rows, seed)
                half, rest = mixed[::2], mixed[1::2]
                labels = parse_labels([label for label, _ in half], name)
                live, _ = Dataset.of(Calls.of(texts(half)), labels, None, name)
                try:
                    found.append(scores(calibrate(self.model(name), live, target), rest))
                except callclass.CallclassError:
                    refused += 1
            kept = sum(each["right"] >= 100 * target - 1 for each in found)
            yield {
                "Corpus": name,
                **{f"{k.title()}, %": f"{usual[k]:.0f}" for k in ("accepted", "claimed", "right")},
                "Target": target,
                "Draws refused": refused,
                "Draws on target": kept,
                "Draws below it": len(found) - kept,
            }


PARTS = (
    *("usual", "junk", "leaks", "missing_reasons", "few_rows"),
    *("pool_gain", "spoken_pool", "thresholds"),
)


def main():
    parser = parser_of_parts(__doc__, PARTS)
    parser.add_argument("stop_list", type=Path, nargs="?")
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    bench = Bench(options.corpora, options.stop_list, options.validate, options.draws)
    for part in options.part or PARTS[: -1 if options.validate else None]:
        print_findings(part.replace("_", " ").capitalize(), getattr(bench, part)())


if __name__ == "__main__":
    main()
