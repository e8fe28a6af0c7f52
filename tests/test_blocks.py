"""Training in blocks, on inputs made large by small limits."""

import os
import resource
from collections import Counter

import numpy as np
import pytest
from harness import CALLS, NO_BYTECODE, TEST, accuracy_of, refusal, run, table, texts_and_labels

import callclass
from callclass.classifiers import subword
from callclass.core.coded import Coder
from callclass.data.calls import Calls
from callclass.features import call_blocks, featuriser, term_counts
from callclass.features.call_blocks import CallBlocks
from callclass.features.subwords import SubwordView
from callclass.features.term_counts import TermCounts
from callclass.model import container
from callclass.records import tagged
from callclass.text import masks, private, private_names, tokeniser, tokens
from callclass.text.recipe import Recipe

RECIPE = Recipe(ngrams=2)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(call_blocks, "MOST_WHOLE", 8000)
    monkeypatch.setattr(call_blocks, "BLOCK_SIZE", 8000)
    monkeypatch.setattr(term_counts, "_LEAST_MERGED", 100)


def counted(texts, most):
    source = CallBlocks(Calls.of(texts), RECIPE, 0, may_split=True)
    parts = (TermCounts.of(source.terms(block)) for block in range(len(source)))
    return source, TermCounts.total(parts, most)


def by_name(counts):
    return dict(zip(counts.vocabulary.names(), counts.uses.tolist(), strict=True))


def test_a_script_without_spaces_gets_smaller_blocks(small_blocks):
    """Each of its characters is a word, and takes as much memory as one."""
    latin, thai = (
        CallBlocks(Calls.of([text] * 1000), RECIPE, 0, may_split=True)
        for text in ("remote " * 10, "กขคงจฉช" * 10)
    )
    assert (len(latin), len(thai)) == (80_000 // 8000, 290_000 // 8000)


def test_small_blocks_of_tokens_and_of_bytes_change_nothing(monkeypatch):
    texts, labels = texts_and_labels(CALLS)
    texts = [f"this is zorp, on 555 010 {row:04}. {text}" for row, text in enumerate(texts)]
    monkeypatch.setattr(private_names, "_ENOUGH_TOKENS", 0)
    usual = callclass.train(texts, labels, calibrate=False)
    monkeypatch.setattr(tokeniser, "BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr(tokens, "_TOKENS_AT_ONCE", 500)
    monkeypatch.setattr(private, "TASK_CHARACTERS", 3000)
    monkeypatch.setattr(container, "_PIECE", 1000)
    callclass.train(texts, labels, calibrate=False).save("m")
    assert callclass.load("m").predict_all(texts) == usual.predict_all(texts)


def test_a_name_introduced_in_one_block_is_hidden_in_the_others(monkeypatch):
    monkeypatch.setattr(masks, "TASK_CHARACTERS", 30)
    texts = ["my name is Zorp", "my remote is broken again", "please put Zorp on the bill"]
    assert masks.hidden(texts) == ["my name is …", texts[1], "please put … on the bill"]


def test_tags_are_found_in_every_block_of_texts(monkeypatch):
    monkeypatch.setattr(tagged, "_BLOCK_TEXTS", 2)
    calls = [f"Agent: hello\nCaller: box {number} is off" for number in range(3)]
    found = tagged.tagged_turns(["no tags", calls[0], calls[1], "at 10:30", calls[2]])
    assert found == {
        call: (["Agent", "Caller"], ["hello", f"box {number} is off"])
        for number, call in enumerate(calls)
    }


def test_blocks_count_the_calls_that_have_each_term(small_blocks):
    texts = [*texts_and_labels(CALLS)[0], "รีโมทเสีย", ""]
    source, counts = counted(texts, 10**6)
    words = [row.split() for row in Calls.of(texts).words().strings()]
    expected = Counter(word for row in words for word in set(row))
    assert len(source) > 3 and counts.calls == len(texts)
    assert {name: n for name, n in by_name(counts).items() if " " not in name} == expected
    assert by_name(counts) == by_name(TermCounts.of(Calls.of(texts).terms(RECIPE)))


def test_too_many_terms_leave_the_commonest(small_blocks):
    texts = texts_and_labels(CALLS)[0]
    every, some = (by_name(counted(texts, most)[1]) for most in (10**6, 400))
    assert len(some) < len(every) / 2
    assert all(some[name] == every[name] for name in sorted(every, key=every.get)[-20:])


def test_spooled_features_are_those_of_the_whole(small_blocks):
    texts = texts_and_labels(CALLS)[0]
    source, counts = counted(texts, 10**6)
    fitted = featuriser.Featuriser.fit(RECIPE, ["subwords"], counts, source.terms(0), 25)
    chosen = np.random.default_rng(0).integers(0, len(texts), 500)
    whole, seen = fitted.transform(Calls.of(texts)).take(chosen), []
    for rows, part in source.features(fitted).take(chosen).blocks(np.random.default_rng(0)):
        found, expected = part[SubwordView], whole.take(rows)[SubwordView]
        assert not (found.words.tocsr() != expected.words.tocsr()).nnz
        assert not (found.phrases.tocsr() != expected.phrases.tocsr()).nnz
        seen += rows.tolist()
    assert sorted(seen) == list(range(500))


@pytest.mark.parametrize(("most_terms", "floor"), [(1 << 20, 0.89), (1500, 0.81)])
def test_a_file_sorted_by_label_trains_as_well_in_blocks(
    most_terms, floor, small_blocks, monkeypatch
):
    monkeypatch.setattr(featuriser, "MOST_TERMS", most_terms)
    labels, texts = zip(*sorted(zip(*texts_and_labels(CALLS)[::-1], strict=True)), strict=True)
    model, (new_texts, new_labels) = callclass.train(texts, labels), texts_and_labels(TEST)
    predicted = np.array([answer.predicted for answer in model.predict_all(new_texts)])
    assert np.mean(predicted == new_labels) > floor
    monkeypatch.setattr(call_blocks, "MOST_WHOLE", 1 << 22)
    whole = callclass.train(texts, labels).facts["held_out_accuracy"]
    assert model.facts["held_out_accuracy"] == pytest.approx(whole, abs=0.02)


def test_the_scratch_file_leaves_nothing_and_a_full_disk_is_named(tmp_path):
    texts, labels = texts_and_labels(CALLS)
    padding = "x" * (call_blocks.MOST_WHOLE // 700)
    rows = table("label text", [(a, f"{b} {padding}") for a, b in zip(labels, texts, strict=True)])
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    options = {"stdin": rows, "env": {**os.environ, "TMPDIR": str(scratch), **NO_BYTECODE}}
    full = refusal(
        "train",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        **options,
    )
    assert f"{scratch}: " in full and "TMPDIR" in full
    run("train", "-o", "m", **options)
    assert not list(scratch.iterdir())


def test_a_coded_column_outgrows_two_bytes():
    cells, coder = [str(number % 70_000) for number in range(80_000)], Coder()
    coder.extend(cells[:60_000])
    coder.extend(cells[60_000:])
    assert list(coder.finished()) == cells


def test_heavy_rows_teach_as_well_in_blocks(small_blocks, monkeypatch):
    monkeypatch.setattr(subword, "MOST_SMALL_ROWS", 0)  # both stand for a large file
    texts, labels = texts_and_labels(CALLS)
    weights = [5000 if row % 25 == 0 else 1 + row % 7 for row in range(len(texts))]

    def mean_accuracy():
        options = {"weights": weights, "calibrate": False}
        return np.mean(
            [accuracy_of(callclass.train(texts, labels, seed=n, **options)) for n in range(3)]
        )

    in_blocks = mean_accuracy()
    monkeypatch.setattr(call_blocks, "MOST_WHOLE", 1 << 22)
    assert in_blocks > mean_accuracy() - 0.04
