"""Measure label maps, alerts and the speed of trends. Prints Markdown.

    python benchmarks/upkeep.py CORPORA [--part NAME]... [--validate] [--rows N] [--seed N]

--validate scores rows held out of training, and never opens a test file.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import chain, cycle, islice, product
from pathlib import Path
from statistics import fmean

import numpy as np
from inputs import write_lines, write_rows
from live_calls import Bench, fit, shuffled, texts
from measure import Finding, cost_of, metrics_of, output_of, parser_of_parts, print_findings

import callclass
from callclass.data.calls import Calls
from callclass.evaluation.traffic import Tally, Traffic
from callclass.evaluation.trends import VOLUME_RISK, Trends, shortfall_p_value
from callclass.figures.changes import MOST_GROUPS
from callclass.learning.new_groups import new_groups
from callclass.records.periods import Placed

# A reason goes to the first queue whose pattern is in its name.
QUEUES = {
    "security": "not_recognised|compromised|stolen|pin|passcode",
    "top-ups": "top_up|topping",
    "exchange": "exchange|currenc",
    "cash": "cash|atm|swallowed",
    "transfers": "transfer|beneficiary|receiving",
    "payments": "payment|refund|charge",
    "cards": "card|contactless|apple",
    "account": "",
}
CHANGES = {
    "card_delivery_estimate": "card_arrival",
    "why_verify_identity": "verify_my_identity",
    "get_physical_card": "find_pin",
}
CALLS, DRAWS = 2000, 200
SIMULATIONS = 1000  # of made-up counts, which are quick
NEW_REASON = (
    "Any alert, with one period before",
    "Any alert, with eight before",
    "The page's first group is that reason",
    "Some group on the page is",
)


def queue_of(label):
    return next(queue for queue, pattern in QUEUES.items() if re.search(pattern, label.lower()))


def routing(predicted, confidence, gold):
    right, confidence = np.array(predicted) == np.array(gold), np.array(confidence)
    routed = max(
        (
            (confidence >= threshold).mean()
            for threshold in set(confidence)
            if right[confidence >= threshold].mean() >= 0.99
        ),
        default=0,
    )
    bins = (confidence * 15).astype(int).clip(max=14)
    error = np.abs(np.bincount(bins, right - confidence)).sum() / len(gold)
    return {"Routed": f"{routed:.1%}", "Calibration error": f"{error:.3f}"}


def trends_of(periods):
    """Each period is a list of predictions."""
    tally = Tally(str)
    for key, answers in enumerate(periods):
        predicted, _, decisions, *_ = zip(*answers, strict=True)
        tally.add([key] * len(answers), predicted, decisions)
    return Trends.of(
        tally.traffic(Placed(list(map(str, tally.keys)), {key: key for key in tally.keys}))
    )


def rose(found, reason):
    return any(
        found.traffic.reasons[index] == reason and found.alerts[-1, index] > 0
        for index in found.latest_alerts()
    )


def raises_alert(found):
    """For each period."""
    return found.alerts.any(axis=1) | np.isin(range(len(found.alerts)), list(found.shortfalls))


def shown(reason, before, now):
    """Whether the report's first group, and any that it shows, mostly quotes that reason."""
    doubted = (
        [text for (_, text), answer in period if answer.decision != "accept"]
        for period in (now, before)
    )
    of_reason = {text for (label, text), _ in now if label == reason}
    groups = new_groups(*doubted, 1)[:MOST_GROUPS]
    hits = [fmean(text in of_reason for text in group.examples) > 0.5 for group in groups]
    return any(hits[:1]), any(hits)


class Upkeep:
    def __init__(self, bench, folder, rows, reasons):
        self.bench, self.folder, self.rows = bench, folder, rows
        self.train, self.test = bench.split("banking77")
        self.gold = np.array([label for label, _ in self.test])
        self.labels = sorted(set(self.gold.tolist()))
        self.withheld = shuffled(self.labels, 0)[:reasons]
        self.rng = np.random.default_rng(0)
        self.model = cache(lambda: bench.model("banking77"))

    def drawn(self, items, is_it=None, share=0.0):
        """A period's calls, with replacement. Those that are marked have the given share."""
        odds = None
        if is_it is not None:
            odds = np.where(is_it, share / is_it.sum(), (1 - share) / (~is_it).sum())
        return [items[row] for row in self.rng.choice(len(items), CALLS, p=odds)]

    def queues(self) -> Iterator[Finding]:
        model, gold = self.model(), list(map(queue_of, self.gold))
        label_map = {label: queue_of(label) for label in model.labels}

        def judged(some):
            ranking = model.rank(Calls.of(some), model.query("all"))
            queues = np.array(list(label_map.values()))[ranking.labels]
            is_same_queue = queues == queues[:, :1]
            yield "The best label, mapped afterwards", queues[:, 0], ranking.confidence
            yield (
                "A sum of confidences",
                queues[:, 0],
                (ranking.probabilities * is_same_queue).sum(axis=1),
            )
            answers = model.predict_all(some, label_map=label_map)
            yield "`predict --label-map`", *list(zip(*answers, strict=True))[:2]

        for (way, *in_scope), (*_, out_of_scope) in zip(
            judged(texts(self.test)), judged(self.bench.oos_texts()), strict=True
        ):
            junk = (np.array(out_of_scope) >= 0.7).mean()
            yield {"Confidence": way, **routing(*in_scope, gold), "Junk accepted": f"{junk:.1%}"}

    def lists(self) -> Iterator[Finding]:
        """Calls with several reasons, whose labels are dealt into ten groups."""

        def read(name):
            path = self.bench.folder / "nlupp-banking" / name
            return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))

        mixed = shuffled(read("train.jsonl"), 0)
        train, test = (
            (mixed[300:], mixed[:300]) if self.bench.validate else (mixed, read("test.jsonl"))
        )
        model = callclass.train([row["text"] for row in train], [row["label"] for row in train])
        groups = {label: f"g{n % 10}" for n, label in enumerate(shuffled(model.labels, 0))}
        for way, label_map in ("No map", {}), ("Ten groups", groups):
            answers = model.predict_all([row["text"] for row in test], label_map=label_map)
            gold = [str(sorted({label_map.get(n, n) for n in row["label"]})) for row in test]
            predicted = [str(sorted(answer.predicted)) for answer in answers]
            yield {"Map": way} | routing(predicted, [answer.confidence for answer in answers], gold)

    def gate(self) -> Iterator[Finding]:
        write_rows(self.folder / "train.tsv", self.train)
        write_rows(self.folder / "test.tsv", self.test)
        write_lines(self.folder / "map.tsv", map("\t".join, [("from", "to"), *CHANGES.items()]))
        self.model().save(self.folder / "live.model")
        gate = (
            "callclass-retrain -f accuracy=0.85 live.model test.tsv train.tsv --label-map map.tsv"
        )
        yield "The gate's status", output_of(f"{gate}; echo $?", self.folder).strip()
        both = (
            "callclass predict -m live.model test.tsv | callclass predict -m live.model.previous"
            " --prefix old_ | callclass evaluate --against old_predicted --label-map map.tsv"
        )
        found = metrics_of(both, self.folder)
        yield (
            "New against old, both mapped",
            "{accuracy} against {against_accuracy}: gain {accuracy_gain}, p = {p_value}".format(
                **found
            ),
        )
        old = self.model().predict_all(texts(self.test))
        unmapped = fmean(
            answer.predicted == CHANGES.get(label, label)
            for answer, label in zip(old, self.gold, strict=True)
        )
        yield (
            "The gain if the old predictions are not mapped",
            f"{float(found['accuracy']) - unmapped:.4f}",
        )

    def alerts(self) -> Iterator[Finding]:
        answers = self.model().predict_all(texts(self.test))
        for before in 1, 4, 8:
            quiet, tripled = [], []
            for reason in islice(cycle(shuffled(self.labels, 0)), DRAWS):
                same = [self.drawn(answers) for _ in range(before + 1)]
                quiet.append(bool(trends_of(same).latest_alerts()))
                is_it = self.gold == reason
                usual = [self.drawn(answers, is_it, 0.013) for _ in range(before)]
                tripled.append(rose(trends_of([*usual, self.drawn(answers, is_it, 0.04)]), reason))
            yield {
                "Periods before": before,
                "False alerts": f"{fmean(quiet):.1%}",
                "Tripling found": f"{fmean(tripled):.1%}",
            }

    def overdispersion(self) -> Iterator[Finding]:
        """Made-up counts of a million calls, whose true shares vary between periods."""
        ranges = (0.02, 0.02), (0.15, 0.15), (0.02, 0.3)
        for (low, high), reasons in product(ranges, (5, 77)):
            false_alerts, found = {}, {}
            for before in 1, 4, 12:
                quiet, tripled = [], []
                for _ in range(SIMULATIONS):
                    deviations = self.rng.permutation(np.geomspace(low, high, reasons))
                    odds = self.varying_odds(deviations, before + 1)
                    quiet.append(raises_alert(self.simulated(odds, 10**6))[-1])
                    odds[-1, reasons // 2] *= 3
                    tripled.append(self.simulated(odds, 10**6).alerts[-1, reasons // 2] > 0)
                false_alerts[f"False alerts, {before} before"] = f"{fmean(quiet):.1%}"
                found[f"Found, {before} before"] = f"{fmean(tripled):.1%}"
            spread = f"{low:.0%}" if low == high else f"{low:.0%} to {high:.0%}"
            yield {"Shares vary by": spread, "Reasons": reasons, **false_alerts, **found}

    def weekends(self) -> Iterator[Finding]:
        """Eight weeks of days. Weekends have 40% of the calls, and other shares."""
        days, reasons = 56, 77
        for calls in CALLS, 100_000:
            alerts, weekend_alerts, tripled = [], [], []
            for trial in range(SIMULATIONS // 10):
                first_weekday = trial % 7
                is_weekend = (first_weekday + np.arange(days)) % 7 >= 5
                odds = self.varying_odds(np.full(reasons, 0.1), days)
                odds[is_weekend] *= 4 ** self.rng.uniform(-1, 1, reasons)
                volumes = calls * np.where(is_weekend, 0.4, 1) * self.rng.lognormal(0, 0.1, days)
                alerted = raises_alert(self.simulated(odds, volumes, first_weekday))
                alerts.append(alerted)
                weekend_alerts += alerted[is_weekend].tolist()
                odds[-1, 4] *= 3  # the fifth commonest, with 4% of the calls
                tripled.append(self.simulated(odds, volumes, first_weekday).alerts[-1, 4] > 0)
            yield {
                "Calls on a working day": f"{calls:,}",
                "False alerts": f"{np.mean(alerts):.1%}",
                "At weekends": f"{fmean(weekend_alerts):.1%}",
                "Tripling found": f"{fmean(tripled):.0%}",
            }

    def lost_files(self) -> Iterator[Finding]:
        """The volume varies by 10% from period to period."""
        for lost in 0, 0.3, 0.5:
            row: dict[str, object] = {"Calls lost": f"{lost:.0%}"}
            for before in 1, 4, 12:
                volumes = CALLS * self.rng.lognormal(0, 0.1, (SIMULATIONS, before + 1))
                found = fmean(
                    shortfall_p_value(int(calls[-1] * (1 - lost)), calls[:-1]) < VOLUME_RISK
                    for calls in volumes.astype(int)
                )
                row[f"Alerts, {before} before"] = f"{found:.1%}"
            yield row

    def varying_odds(self, deviations, periods):
        """Periods x reasons, by Zipf's law."""
        odds = self.rng.lognormal(0, deviations, (periods, len(deviations)))
        return odds / np.arange(1, len(deviations) + 1)

    def simulated(self, odds, calls, first_weekday=None):
        counts = self.rng.multinomial(np.int64(calls), odds / odds.sum(axis=1, keepdims=True))
        traffic = Traffic([], [], counts, counts.sum(axis=1), [], counts[:, :0])
        return Trends.of(replace(traffic, first_weekday=first_weekday))

    def new_reason(self) -> Iterator[Finding]:
        """Its calls come from its training rows too, which this model has never seen."""
        results = []
        for reason in self.withheld:
            model = fit([row for row in self.train if row[0] != reason])
            rows = [*self.test, *(row for row in self.train if row[0] == reason)]
            calls = list(zip(rows, model.predict_all(texts(rows)), strict=True))
            is_new = np.array([label == reason for label, _ in rows])
            for draw in range(DRAWS // len(self.withheld)):
                periods = [self.drawn(calls, is_new, share) for share in [0] * 8 + [0.05]]
                answers = [[answer for _, answer in period] for period in periods]
                alerts = [bool(trends_of(span).latest_alerts()) for span in (answers[-2:], answers)]
                results.append(
                    [*alerts, *(shown(reason, *periods[-2:]) if draw < 3 else [np.nan] * 2)]
                )
        for test, share in zip(NEW_REASON, np.nanmean(results, axis=0), strict=True):
            yield test, f"{share:.1%}"

    def speed(self) -> Iterator[Finding]:
        """Every row has its own time. predict gets a tenth of the rows, as it is slower."""
        self.model().save(self.folder / "speed.model")
        answers, start = self.model().predict_all(texts(self.test)), datetime(2026, 1, 5)
        times = (start + timedelta(seconds=3 * row) for row in range(self.rows))
        calls = [" ".join(text.replace('"', "").split()) for text in texts(self.test)]
        tails = [f"{t}\t{a.predicted}\t{a[1]}\t{a[2]}" for t, a in zip(calls, answers, strict=True)]
        lines = (f"{time}\t{tail}" for time, tail in zip(times, cycle(tails)))
        write_lines(
            self.folder / "year.tsv", chain(["time\ttext\tpredicted\tconfidence\tdecision"], lines)
        )
        output_of(f"head -n {self.rows // 10 + 1} year.tsv | cut -f 1,2 >calls.tsv", self.folder)
        for command, rows in (
            ("predict -m speed.model --jobs 1 calls.tsv", self.rows // 10),
            ("predict -m speed.model --jobs 2 calls.tsv", self.rows // 10),
            ("trends year.tsv", self.rows),
            ("trends --by time --period week year.tsv", self.rows),
        ):
            cost = cost_of(f"callclass {command}", self.folder)
            yield (
                f"`{command}`, {rows:,} rows",
                f"{rows / cost.wall:,.0f} rows/s; {rows / cost.cpu:,.0f} a CPU second;"
                f" {cost.megabytes:.0f} MB",
            )


PARTS = (
    "queues",
    "lists",
    "gate",
    "alerts",
    "overdispersion",
    "weekends",
    "lost_files",
    "new_reason",
    "speed",
)


def main():
    parser = parser_of_parts(__doc__, PARTS)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--reasons", type=int, default=20, help="how many to withhold, in turn")
    parser.add_argument("--seed", type=int, default=0, help="choose methods with another")
    options = parser.parse_args()
    bench = Bench(options.corpora, validate=options.validate)
    with tempfile.TemporaryDirectory() as folder:
        upkeep = Upkeep(bench, Path(folder), options.rows, options.reasons)
        for part in options.part or PARTS:
            upkeep.rng = np.random.default_rng(options.seed)
            title = part.replace("_", " ").capitalize()
            print_findings(title, getattr(upkeep, part)())


if __name__ == "__main__":
    main()
