"""Measure discovery, and learning from the labels' names. Prints Markdown.

    python benchmarks/no_labels.py CORPORA [--part NAME]... [--validate] [--encoder NAME]

Clustering accuracy is by the best one-to-one matching of groups to labels, and a row that fits
nowhere is wrong. --validate uses training and validation rows only.
"""

from collections import Counter
from functools import cache
from statistics import fmean

import numpy as np
from inputs import read_rows
from live_calls import Bench, fit, scores, shuffled, texts
from measure import parser_of_parts, print_findings
from scipy.optimize import linear_sum_assignment
from whole_calls import read

import callclass
from callclass.api import keywords
from callclass.data.calls import Calls
from callclass.data.values import as_calls
from callclass.learning.discover import discover
from callclass.records.parts import Parts

WRAPPERS = {
    "signatures": [
        "{}\nKind regards,\nAccounts Department\nTel 555 0100",
        "{} Sent from my phone",
        "{}\nThis message is confidential. If it reached you in error, tell us and delete it.",
    ],
    "HTML": [
        '<div dir="ltr" style="font-family: Arial; font-size: 12px">{}&nbsp;</div>',
        "<html><body><p>{}</p><br></body></html>",
        "<table><tr><td>Hello support team,<br>{}</td></tr></table>",
    ],
}


def matched(groups, labels):
    table = np.zeros((groups.max() + 2, len(set(labels))))
    np.add.at(table, (groups + 1, np.unique(labels, return_inverse=True)[1]), 1)
    return 100 * table[1:][linear_sum_assignment(-table[1:])].sum() / len(labels)


def mean_matched(discoveries, labels):
    return fmean(matched(found.reason_of_row, labels) for found in discoveries)


def majorities(groups, labels):
    """The labels that are over half of some group."""
    sizes, pairs = Counter(groups.tolist()), Counter(zip(groups.tolist(), labels, strict=True))
    return {label for (group, label), n in pairs.items() if group >= 0 and 2 * n > sizes[group]}


def discovery_row(corpus, untold, told, true_count, found_count):
    return {
        "Corpus": corpus,
        "Accuracy, %": f"{untold:.1f}",
        "With the true `-n`": f"{told:.1f}",
        "True reasons": true_count,
        "Reasons found": found_count,
    }


class Work:
    def __init__(self, folder, validate, encoder, draws):
        self.folder, self.validate, self.draws = folder, validate, draws
        self.bench, self.name = Bench(folder, validate=validate), encoder
        self.encoder = encoder and keywords.open_encoder(encoder)

    def discoveries(self, calls, count=None):
        return [discover(calls, count, None, self.encoder, seed) for seed in range(self.draws)]

    def long_calls(self):
        files = ["train"] if self.validate else ["train", "test"]
        rows = [row for f in files for row in read(self.folder / f"long-banking/{f}.jsonl.gz")]
        labels = [row["label"] for row in rows]
        found = self.discoveries(as_calls(rows, Parts(), "calls"))
        yield "long-banking's calls, by their first reasons", f"{mean_matched(found, labels):.1f}%"
        commonest = {label for label, _ in Counter(labels).most_common(15)}
        hits = [len(commonest & majorities(each.reason_of_row, labels)) for each in found]
        yield "How many of its 15 commonest reasons are most of some group", f"{fmean(hits):.1f}"

    def signatures(self):
        name = "banking77/train-10.tsv" if self.validate else "natcs-banking/turns.tsv"
        rows = shuffled(read_rows(self.folder / name), 0)
        for kind, wrappers in WRAPPERS.items():
            wrapped = [wrappers[n % 3].format(text) for n, text in enumerate(texts(rows))]
            score = mean_matched(self.discoveries(Calls.of(wrapped)), [label for label, _ in rows])
            yield f"{name.partition('/')[0]} with {kind} on every row", f"{score:.1f}%"

    def discovery(self):
        corpora = {n: self.bench.split(n)[1] for n in ("banking77", "multidogo-reasons")}
        for name in [] if self.validate else ["natcs-banking", "natcs-insurance"]:
            corpora[name] = read_rows(self.folder / name / "turns.tsv")
        found = []
        for name, rows in corpora.items():
            labels = [label for label, _ in rows]
            untold, told = (
                self.discoveries(Calls.of(texts(rows)), count) for count in (None, len(set(labels)))
            )
            found.append([mean_matched(each, labels) for each in (untold, told)])
            count = f"{fmean(len(each.reasons) for each in untold):.0f}"
            yield discovery_row(name, *found[-1], len(set(labels)), count)
        yield discovery_row("Mean", *np.mean(found, axis=0), "", "")

    def calls(self):
        from sklearn.cluster import KMeans
        from sklearn.feature_extraction.text import TfidfVectorizer

        file = "train" if self.validate else "test"
        rows = [
            r for r in read(self.folder / f"star-calls/{file}.jsonl.gz") if len(r["label"]) == 1
        ]
        rows = shuffled(rows, 0)[:1000]
        labels, calls = [row["label"][0] for row in rows], as_calls(rows, Parts(), "calls")
        vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(calls.texts)
        peers = [KMeans(len(set(labels)), random_state=s).fit_predict(vectors) for s in range(5)]
        ours = matched(discover(calls, encoder=self.encoder).reason_of_row, labels)
        yield "star-calls with one reason (one seed)", f"{ours:.1f}%"
        theirs = fmean(matched(groups, labels) for groups in peers)
        yield "The same by k-means on tf-idf, told the number", f"{theirs:.1f}%"

    def new_reason(self):
        (train, test), firsts = self.bench.split("banking77"), 0
        for seed, label in enumerate(
            shuffled(sorted({label for label, _ in train}), self.validate)[:10]
        ):
            model = fit([row for row in train if row[0] != label], encoder=self.name)
            new = [row for row in train + test if row[0] == label][:100]
            pool = new + shuffled([row for row in test if row[0] != label], seed)[: 19 * len(new)]
            groups = discover(
                Calls.of(texts(pool)), model=model, encoder=self.encoder
            ).reason_of_row
            firsts += (groups[: len(new)] == 0).sum() > (groups[len(new) :] == 0).sum()
        yield (
            "A reason that the model lacks, in 5% of the calls, comes first with `-m`",
            f"{firsts} of 10",
        )

    def names(self):
        alone, with_example = {"Accuracy, %": "Names + pool"}, {"Accuracy, %": "1 a class + pool"}
        for name in "banking77", "clinc150", "multidogo-reasons":
            train, test = self.bench.split(name)
            options = {"unlabelled": texts(train), "encoder": self.name}
            model = callclass.train(None, sorted({label for label, _ in train}), **options)
            alone[name] = f"{scores(model, test)['accuracy']:.1f}"
            if self.encoder:  # few_labels.py measures the default with an example
                files = (self.folder / name / f"seeds-{n + 1}.tsv" for n in range(self.draws))
                found = [scores(fit(read_rows(f), **options), test)["accuracy"] for f in files]
                with_example[name] = f"{fmean(found):.1f}"
        yield from [alone, with_example] if self.encoder else [alone]


PARTS = ("discovery", "long_calls", "signatures", "calls", "new_reason", "names")


def main():
    parser = parser_of_parts(__doc__, PARTS)
    parser.add_argument("--encoder")
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    # One encoder remembers its vectors from one model to the next.
    encoders = keywords.training_options.__kwdefaults__
    keywords.open_encoder = encoders["read_encoder"] = cache(keywords.open_encoder)
    work = Work(options.corpora, options.validate, options.encoder, options.draws)
    rows = (row for part in options.part or PARTS for row in getattr(work, part)())
    print_findings("No labels", rows)


if __name__ == "__main__":
    main()
