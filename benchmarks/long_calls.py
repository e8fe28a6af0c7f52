"""Measure finding the caller and the request in long calls. Prints Markdown.

    python benchmarks/long_calls.py CORPORA [--part NAME]... [--validate]

--validate scores calls held out of training, and never opens a test file. The part `race` needs jq
and fasttext. `size` takes --against COMMAND, another release's callclass, and runs the two in turn.
"""

import json
import random
import tempfile
from functools import cache
from pathlib import Path
from statistics import fmean

from inputs import write_lines
from measure import cost_of, costs_in_turn, output_of, parser_of_parts, print_findings
from whole_calls import calibration_error, micro_f1, read

import callclass

RACE_CALLS, RACE_TURNS = 30_000, 3
TEXT_OF_CALL = '[.turns[].text] | join(" ")'
PEERS = {
    "fastText on the text": "fasttext predict ft.bin calls.txt",
    "On the caller's text": "fasttext predict ft.bin callers.txt",
    "`jq` into fastText": f"jq -r '{TEXT_OF_CALL}' calls.jsonl | fasttext predict ft.bin -",
}


def first_request(call):
    return next(place for place, turn in enumerate(call["turns"]) if turn["about"])


def cut(calls, more):
    return [{**call, "turns": call["turns"][: first_request(call) + more]} for call in calls]


def numbered(calls):
    """Each call's speakers get their numbers at random."""
    chance, changed = random.Random(0), []
    for call in calls:
        names = dict(zip(("agent", "caller"), chance.sample("01", 2), strict=True))
        turns = [{"speaker": names[t["speaker"]], "text": t["text"]} for t in call["turns"]]
        changed.append({**call, "turns": turns})
    return changed


def as_texts(calls):
    return [{"label": call["label"], "text": text_of(call)} for call in calls]


def percent(values):
    return f"{100 * fmean(values):.1f}"


def right(model, calls):
    answers = zip(model.predict_all(calls), calls, strict=True)
    return [answer.predicted == call["label"] for answer, call in answers]


def main_reason(name, model, calls):
    pairs = list(zip(model.predict_all(calls), calls, strict=True))
    claims = [(a.confidence, a.predicted == call["label"]) for a, call in pairs]
    quoted = [bool(a.turn) and c["turns"][a.turn - 1]["about"] == c["label"] for a, c in pairs]
    accepted = [a.predicted == call["label"] for a, call in pairs if a.decision == "accept"]
    early = [answer.decision == "accept" for answer in model.predict_all(cut(calls, 0))]
    return {
        "First reason": name,
        "Right": percent(r for _, r in claims),
        "With numbered speakers": percent(right(model, numbered(calls))),
        "As one text": percent(right(model, as_texts(calls))),
        "Request quoted": percent(quoted),
        "Accepted": f"{100 * len(accepted) / len(calls):.0f}",
        "Of those, right": percent(accepted),
        "Calibration error": f"{calibration_error(claims):.3f}",
        "Right just after the request": percent(right(model, cut(calls, 1))),
        "Accepted before it": percent(early),
    }


def every_reason(name, model, calls):
    answers, golds = model.predict_all(calls, all_reasons=True), [c["reasons"] for c in calls]
    pairs = list(zip(answers, golds, strict=True))
    claims = [
        (confidence, label in gold, decision)
        for answer, gold in pairs
        for label, confidence, decision in zip(
            answer.predicted, answer.confidences, answer.decisions, strict=True
        )
    ]
    accepted = [is_right for _, is_right, decision in claims if decision == "accept"]
    lists = [(answer.confidence, set(answer.predicted) == set(gold)) for answer, gold in pairs]
    return {
        "Every reason": name,
        "Micro-F1": f"{micro_f1(answers, golds):.1f}",
        "Accepted reasons that are right": percent(accepted),
        "True reasons accepted": f"{100 * sum(accepted) / sum(map(len, golds)):.1f}",
        "Calibration error of lists": f"{calibration_error(lists):.3f}",
        "Of labels": f"{calibration_error([claim[:2] for claim in claims]):.3f}",
    }


def varied_calls(calls, count, turns=None):
    """Hardly two turns are alike, since each starts with a word drawn from all the calls'."""
    chance = random.Random(0)
    words = [word for call in calls for turn in call["turns"] for word in turn["text"].split()]
    for call in chance.choices(calls, k=count):
        some = (call["turns"] * turns)[:turns] if turns else call["turns"]
        said = zip(some, chance.choices(words, k=len(some)), strict=True)
        yield {**call, "turns": [{**t, "text": f"{word} {t['text']}"} for t, word in said]}


def text_of(call, speaker=None):
    said = (turn["text"] for turn in call["turns"] if speaker in (None, turn["speaker"]))
    return " ".join(said).replace("\n", " ")


def prepare_race(train, folder):
    """The calls in each form, and a fastText model of the size that peers.py trains."""
    calls = list(varied_calls(train, RACE_CALLS))
    write_lines(folder / "calls.jsonl", map(json.dumps, calls))
    write_lines(folder / "calls.txt", map(text_of, calls))
    write_lines(folder / "callers.txt", (text_of(call, "caller") for call in calls))
    labels = (c["label"] if isinstance(c["label"], str) else c["label"][0] for c in train)
    write_lines(folder / "train.ft", map("__label__{} {}".format, labels, map(text_of, train)))
    options = "-epoch 2 -lr 1.0 -wordNgrams 2 -bucket 200000 -dim 50 -thread 2 -verbose 0"
    output_of(f"fasttext supervised -input train.ft -output ft {options}", folder)


class Work:
    def __init__(self, folder, validate, against):
        self.folder, self.validate, self.against = folder, validate, against
        self.split = cache(self._split)

    def _split(self, corpus):
        train = read(self.folder / corpus / "train.jsonl.gz")
        if not self.validate:
            return train, read(self.folder / corpus / "test.jsonl.gz")
        return [call for place, call in enumerate(train) if place % 4], train[::4]

    def trained(self, corpus, column):
        train, test = self.split(corpus)
        return callclass.train(train, [call[column] for call in train]), test

    def labelled(self):
        yield main_reason("long-banking, from its labels", *self.trained("long-banking", "label"))
        yield main_reason("With 15% of them wrong", *self.trained("long-banking", "code"))
        yield main_reason("multidogo-calls", *self.trained("multidogo-calls", "label"))
        yield every_reason("long-banking, from lists", *self.trained("long-banking", "reasons"))

    def examples(self):
        rows = read(self.folder / "natcs-banking/examples.tsv")
        train, test = self.split("long-banking")
        for name, pool in ("long-banking, from examples", None), ("With a pool", train):
            model = callclass.train(rows, [row["label"] for row in rows], unlabelled=pool)
            known = [call for call in test if call["label"] in model.labels]
            yield main_reason(name, model, known)
            yield every_reason(name, model, known)

    def speakers(self):
        model, test = self.trained("star-calls", "label")
        answers = zip(model.predict_all(numbered(test)), test, strict=True)
        sides = [call["turns"][turn - 1]["speaker"] for a, call in answers for turn in a.turn]
        yield (
            "star-calls, numbered: the quote is the caller's",
            percent(s == "caller" for s in sides),
        )

    def race(self):
        """Whole processes, in turn. A ratio is how many times as long the peer takes."""
        examples = read(self.folder / "natcs-banking/examples.tsv")
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            callclass.train(examples, [row["label"] for row in examples]).save(scratch / "examples")
            for corpus, models in (
                ("long-banking", ["calls", "examples"]),
                ("star-calls", ["calls"]),
            ):
                train = self.split(corpus)[0]
                callclass.train(train, [call["label"] for call in train]).save(scratch / "calls")
                prepare_race(train, scratch)
                ours = [f"callclass predict -m {model} calls.jsonl" for model in models]
                costs = costs_in_turn([*PEERS.values(), *ours], scratch, RACE_TURNS)
                for model, cost in zip(models, costs[len(PEERS) :], strict=True):
                    ratios = (f"{peer.wall / cost.wall:.2f}x" for peer in costs)
                    yield {
                        f"Label {RACE_CALLS:,} calls": f"{corpus}, by a model of {model}",
                        "Seconds": f"{cost.wall:.2f}",
                        "MB": f"{cost.megabytes:.0f}",
                        **dict(zip(PEERS, ratios, strict=False)),
                    }

    def size(self):
        train = self.split("long-banking")[0]

        def lines(count, turns=None):
            return map(json.dumps, varied_calls(train, count, turns))

        with tempfile.TemporaryDirectory() as scratch:
            for count in 10_000, 100_000:
                write_lines(Path(scratch, "calls.jsonl"), lines(count))
                for program in filter(None, [self.against, "callclass"]):
                    for job in "train calls.jsonl -o model", "predict -m model calls.jsonl -o out":
                        cost = cost_of(f"{program} {job}", Path(scratch))
                        work = f"{program} {job.split()[0]}, {count:,} calls"
                        yield cost.row(work)
            for turns in 1000, 10_000:
                write_lines(Path(scratch, "calls.jsonl"), lines(50, turns))
                for job in "predict -m model calls.jsonl -o out", "train calls.jsonl -o other":
                    cost = cost_of(f"callclass {job}", Path(scratch))
                    work = f"{job.split()[0]}, 50 calls of {turns:,} turns"
                    yield cost.row(work)


PARTS = ("labelled", "examples", "speakers", "race", "size")


def main():
    parser = parser_of_parts(__doc__, PARTS)
    parser.add_argument("--against")
    options = parser.parse_args()
    work = Work(options.corpora, options.validate, options.against)
    rows = (row for part in options.part or PARTS for row in getattr(work, part)())
    print_findings("Long calls", rows)


if __name__ == "__main__":
    main()
