"""Every kind of model, with rows to train it on and rows of every shape to ask it."""

import random
from functools import cache

from harness import CALLS, TEST, jsonl, run, texts_and_labels

TEXTS, LABELS = texts_and_labels(CALLS)
LIVE, GOLD = texts_and_labels(TEST)
CHATTER = ["good morning", "one moment please", "okay thanks", "yes that's right", "let me check"]
LONG = " ".join(CHATTER * 14)
MAP = {"dvr_problem": "tv", "channel_missing": "tv", "no_picture": "tv"}


def call(rng, *requests, speakers=("agent", "caller")):
    turns = [{"speaker": rng.choice(speakers), "text": text} for text in CHATTER]
    turns += [{"speaker": speakers[1], "text": text} for text in requests]
    return {"turns": rng.sample(turns, len(turns))}


def heard(rng, text):
    others = [{"text": rng.choice(LIVE), "score": -4}]
    prompt = rng.choice(["how can i help", "anything else"])
    return {"text": text, "nbest": [{"text": text, "score": -1}, *others], "prompt": prompt}


def training_rows(kind):
    rng, pairs = random.Random(0), list(zip(TEXTS, LABELS, strict=True))[::2]
    both = [(first, rng.choice(pairs)) for first in pairs[::3]]
    plain = [{"text": text, "label": label} for text, label in pairs]
    calls = [{**call(rng, text), "label": label} for text, label in pairs]
    return {
        "lists": plain + [{"text": f"{a} and {b}", "label": [x, y]} for (a, x), (b, y) in both],
        "calls": calls,
        "call lists": calls + [{**call(rng, a, b), "label": [x, y]} for (a, x), (b, y) in both],
        "mixed": plain[::2] + calls[1::2],
        "hypotheses": [{**heard(rng, text), "label": label} for text, label in pairs],
    }.get(kind.removeprefix("distilled "), plain)


def live_rows(rng):
    texts = rng.sample(LIVE, 16)
    rows = [{"text": text} for text in [*texts[:5], "", "qzxv", f"{LONG} {texts[5]}. {LONG}"]]
    rows += [heard(rng, text) for text in [*texts[6:9], f"{LONG} {texts[9]}"]]
    rows += [call(rng, texts[10]), call(rng, *texts[11:13]), call(rng), {"turns": []}]
    rows += [call(rng, text, speakers=rng.sample("AB", 2)) for text in texts[13:15]]
    rows += [{"turns": [*CHATTER, texts[15]]}, {"text": f"Agent: hello\nCaller: {texts[0]}"}]
    return rng.sample(rows, len(rows))


KINDS = {
    "plain": "",
    "naive Bayes": "-a naive-bayes --binary",
    "bag-match": "-a bag-match",
    "junk": "--out-of-scope agent",
    "encoder": "--encoder",
    "lists": "",
    "calls": "",
    "call lists": "",
    "mixed": "",
    "hypotheses": "--alternatives nbest --context-column prompt",
    "distilled hypotheses": "--alternatives nbest --context-column prompt --distil --encoder",
}


@cache
def model_file(kind, encoder):
    options = [*KINDS[kind].split(), *[encoder] * KINDS[kind].endswith("--encoder")]
    return run("train", *options, stdin=jsonl(training_rows(kind))).data


def answers(rows, *options):
    """What each row gains. A row without turns gets a quote only where the input has them."""
    added = run("predict", "-m", "m", *options, stdin=jsonl(rows)).rows
    return [
        {name: value for name, value in after.items() if name not in before}
        for before, after in zip(rows, added, strict=True)
    ]
