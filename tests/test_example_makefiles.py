"""The Makefiles that repeat the papers' experiments, run on the example data."""

import csv
import os
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import CALLS, EXAMPLES, TEST, attempt, read_rows, run

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

LARGE, ONE = "large-corpus", "one-example"
FIGURES = "figure-1", "figure-2", "figure-3", "confusion"
# No test here depends on these counts. test_docs.py runs the full ones in CI.
FEWER = {LARGE: ["BAYES_ROUNDS=5", "ROUNDS=2", "FOLDS=2"], ONE: ["DRAWS=3"]}


def make(name, *arguments, out="out", fails=False, **environment):
    arguments = *FEWER[name], *arguments
    command = ["make", "-j2", "-f", EXAMPLES / name / "Makefile", f"OUT={out}", *arguments]
    # An outer make must not hand down its flags and variables. One test kills the process group.
    environment = {**os.environ, "MAKEFLAGS": "", **environment}
    done = attempt(command, env=environment, start_new_session=True)
    assert bool(done.status) == fails, done.err
    return done


def times(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


def column(path, key, value):
    return {row[key]: row[value] for row in read_rows(Path(path))}


def share(flags):
    return f"{sum(flags) / len(flags):.4f}"


def predicted(algorithm, training, test):
    run("train", "-a", algorithm, "--no-calibrate", training, "-o", "direct.model")
    return run("predict", "-m", "direct.model", test).rows


@pytest.fixture(scope="module")
def large(tmp_path_factory, quick_path):
    pytest.importorskip("matplotlib")
    out = tmp_path_factory.mktemp(LARGE)
    make(LARGE, out=out, PATH=quick_path)
    return out


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    out = tmp_path_factory.mktemp(ONE)
    make(ONE, f"TEST={TEST}", out=out)
    return out


def test_corpus_tables_describe_a_stratified_split(large):
    sizes, classes, *_ = read_rows(large / "table-2.tsv")
    assert sizes == {"metric": "utterances", "train": "803", "test": "89", "whole": "892"}
    assert classes == {"metric": "classes", "train": "25", "test": "25", "whole": "25"}
    whole = run("stats", CALLS).metrics
    assert {k: int(v) for k, v in column(large / "table-5.tsv", "metric", "whole").items()} == {
        name: whole[name] for name in ("utterances", "bags", "ambiguous_bags")
    }


def test_accuracies_are_those_of_train_and_predict(large):
    run("split", CALLS, "--train", "a.tsv", "--test", "b.tsv")
    accuracies = column(large / "table-3.tsv", "algorithm", "accuracy")
    assert len(accuracies) == 7
    bags, maxent = (predicted(name, "a.tsv", "b.tsv") for name in ("bag-match", "maxent"))
    seen = [row["matched"] == "yes" for row in bags]
    matching = column(large / "table-4.tsv", "metric", "value")
    assert any(seen) and matching["bags_seen_share"] == share(seen)
    for name, rows in ("bag-match", bags), ("maxent", maxent):
        right = [row["predicted"] == row["label"] for row in rows]
        assert accuracies[name] == share(right)
        on_seen = [flag for flag, matched in zip(right, seen, strict=True) if matched]
        assert matching[f"{name.replace('-', '_')}_accuracy_on_seen"] == share(on_seen)


def test_each_experiment_has_its_rows_and_picture(large):
    def counts(name, key):
        return Counter(row[key] for row in read_rows(large / f"{name}.tsv"))

    assert counts("figure-3", "size") == dict.fromkeys(["100", "200", "500", "803"], 7)
    assert counts("table-6", "size") == {"402": 3, "803": 3}
    assert counts("boosting", "size") == {"200": 8, "803": 8}
    assert column(large / "folds.tsv", "protocol", "test_rows") == {"split": "89", "folds": "892"}
    assert list(counts("selection", "algorithm")) == [
        f"c45:select={by},top=50" for by in ("chi2", "chi2-avg", "tfidf")
    ]
    for name in FIGURES:
        assert (large / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_one_example_table(one):
    trivial, *nearest, supervised = read_rows(one / "table-1.tsv")
    labels = Counter(row["label"] for row in read_rows(TEST))
    assert trivial["accuracy"] == f"{max(labels.values()) / labels.total():.4f}"
    right = [row["predicted"] == row["label"] for row in predicted("naive-bayes", CALLS, TEST)]
    assert (supervised["labelled_rows"], supervised["accuracy"]) == ("892", share(right))
    entrants = ["-a", "nearest:binary=yes,lemmatize=en,stopwords=spoken"]
    for row in nearest[1:]:
        classes = one / f"{row['features']}.{row['distance']}.tsv"
        assert int(row["clusters"]) == len({term["cluster"] for term in read_rows(classes)})
        entrants += ["-a", f"nearest:term-classes={classes}"]
    direct = run("compare", CALLS, "--test", TEST, "--per-class", 1, "--draws", 3, *entrants)
    assert len(direct.rows) == 5
    for name in "accuracy", "accuracy_sd":
        assert [row[name] for row in nearest] == direct.column(name)


def test_only_the_training_text_is_clustered(one):
    alone = run("cluster-terms", CALLS, "--method", "fuzzy-medoids", "--distance", "euclidean")
    assert (one / "fuzzy-medoids.euclidean.tsv").read_bytes() == alone.data


@pytest.mark.usefixtures("quick_start")
def test_a_second_run_does_nothing(large, one):
    before = times(large), times(one)
    make(LARGE, out=large)
    make(ONE, f"TEST={TEST}", out=one)
    make(LARGE, "--question", out=large)
    make(LARGE, "--dry-run", "SEED=1", out=large)
    assert (times(large), times(one)) == before


def test_recovery_after_a_stage_fails_inside_a_pipe(large):
    # The next stage gets whole rows, and so succeeds.
    Path("flaky").write_text(
        'case "$*" in predict*bag-match.model*)\n'
        '    if [ -e broken ]; then callclass "$@" | head -n 40; exit 1; fi\n'
        'esac\nexec callclass "$@"\n'
    )
    Path("broken").touch()
    goal = "CALLCLASS=sh flaky", "out/table-4.tsv"
    make(LARGE, *goal, fails=True)
    assert not Path("out/parts/by-match.tsv").exists() and not Path(goal[1]).exists()
    models = {path: time for path, time in times("out").items() if path.suffix == ".model"}
    Path("broken").unlink()
    make(LARGE, *goal)
    assert read_rows(Path(goal[1])) == read_rows(large / "table-4.tsv")
    assert models and models.items() <= times("out").items()


def test_recovery_after_make_is_killed_in_mid_write(large):
    Path("flaky").write_text(
        'if [ "$1" = stats ] && [ -e broken ]; then echo label; kill -KILL 0; fi\n'
        'exec callclass "$@"\n'
    )
    Path("broken").touch()
    goal = "CALLCLASS=sh flaky", "out/figure-1.tsv"
    assert make(LARGE, *goal, fails=True).status == -signal.SIGKILL
    Path("broken").unlink()
    make(LARGE, *goal)
    assert read_rows(Path(goal[1])) == read_rows(large / "figure-1.tsv")


@pytest.mark.usefixtures("quick_start")
def test_another_corpus_or_setting_reuses_nothing():
    def classes(*arguments):
        make(LARGE, "CORPUS=calls.tsv", *arguments, "out/figure-1.tsv")
        return sum(map(int, column("out/figure-1.tsv", "label", "rows").values()))

    shutil.copy(CALLS, "calls.tsv")
    assert classes("out/table-5.tsv") == 892
    shutil.copy(TEST, "calls.tsv")
    os.utime("calls.tsv", (0, 0))
    assert classes() == 190
    assert not Path("out/table-5.tsv").exists()
    assert classes(f"TEST={CALLS}") == 190 + 892


@pytest.mark.usefixtures("quick_start")
def test_an_edited_stop_list_is_noticed():
    for word, kept in ("remote", "bill"), ("bill", "remote"):
        Path("stop.txt").write_text(f"the\n{word}\n")
        make(ONE, "STOPWORDS=stop.txt", "LEMMATIZE=none", "out/poboc.cosine.tsv")
        terms = column("out/poboc.cosine.tsv", "term", "cluster")
        assert kept in terms and word not in terms


@pytest.mark.usefixtures("quick_start")
def test_a_corpus_in_another_form_gives_the_same_table(large):
    name = "Jo's calls, 1.csv"
    with Path(name).open("w", encoding="utf-16", newline="") as file:
        csv.writer(file).writerows([r["text"], r["label"], "x", "y"] for r in read_rows(CALLS))
    reading = "READ=--encoding utf-16 --columns said,why,tokens,predicted"
    make(
        LARGE, f"CORPUS={name}", reading, "TEXT_COLUMN=said", "LABEL_COLUMN=why", "out/table-4.tsv"
    )
    assert read_rows(Path("out/table-4.tsv")) == read_rows(large / "table-4.tsv")


@pytest.mark.usefixtures("quick_start")
def test_mistakes_are_named_and_spare_the_results(one):
    before = times(one)
    assert "absent.tsv: not a file" in make(ONE, "CORPUS=absent.tsv", out=one, fails=True).err
    assert "another OUT" in make(ONE, f"TEST={one}/table-1.tsv", out=one, fails=True).err
    assert "OUT must name" in make(ONE, out="two words", fails=True).err
    assert times(one) == before
