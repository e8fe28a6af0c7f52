"""--encoder, with the real MiniLM. The first run downloads it."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    CALLS,
    DAY,
    ROOT,
    SEEDS,
    TEST,
    attempt,
    classifier_of,
    needs_encoder,
    read_rows,
    refusal,
    run,
    table,
)

from callclass.core.errors import CallclassError
from callclass.encoder.encoder import Encoder
from callclass.encoder.location import locate


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    path = tmp_path_factory.mktemp("encoded") / "model"
    run("train", CALLS, "--encoder", "minilm", "-o", path)
    return path


@pytest.fixture
def folder():
    location = locate("minilm")
    Path("own/onnx").mkdir(parents=True)
    for name in location.weights, "tokenizer.json":
        shutil.copy(location.folder() / name, Path("own") / name)
    return Path("own")


def accuracy(model):
    return run("evaluate", stdin=run("predict", "-m", model, TEST).data).metrics["accuracy"]


def test_without_the_extra_the_message_says_how_to_get_it():
    hidden = "import sys; sys.modules['onnxruntime'] = None; import callclass.__main__"
    done = attempt([sys.executable, "-c", hidden, "train", SEEDS, "--encoder", "minilm"])
    assert done.status == 1 and "pip install '.[encoder]'" in done.err


def test_only_the_default_algorithm_takes_one():
    assert "goes with subword" in refusal(
        "train", SEEDS, "-a", "c45", "--encoder", "minilm", status=2
    )


@needs_encoder
def test_it_knows_words_that_training_never_saw(encoded, model):
    assert accuracy(encoded) >= max(0.965, accuracy(model))
    assert run("predict", "-m", encoded, stdin="my invoice\n").column("predicted")[0] in (
        "bill_question",
        "make_payment",
    )


@needs_encoder
def test_training_is_repeatable(encoded):
    changed = {**os.environ, "PYTHONHASHSEED": "7", "OPENBLAS_NUM_THREADS": "3"}
    assert run("train", CALLS, "--encoder", "minilm", env=changed).data == encoded.read_bytes()
    assert run("inspect", encoded).metrics["algorithm"] == "blend"


@needs_encoder
def test_the_mix_is_tuned_without_calibration_too(encoded):
    run("train", CALLS, "--encoder", "minilm", "--no-calibrate", "-o", "m")
    assert classifier_of("m") == classifier_of(encoded) != {}


@needs_encoder
def test_a_vector_does_not_depend_on_its_batch():
    texts = [row["text"] for row in read_rows(TEST)][:60]
    together = Encoder.named("minilm").encode(texts)
    alone = Encoder.named("minilm")
    assert np.abs(together - np.vstack([alone.encode([text]) for text in texts])).max() < 1e-6


@needs_encoder
def test_a_row_depends_on_neither_its_neighbours_nor_jobs(encoded):
    whole = run("predict", "-m", encoded, "--jobs", 3, TEST).rows[::20]
    some = run(
        "predict", "-m", encoded, "--jobs", 1, stdin="".join(row["text"] + "\n" for row in whole)
    ).rows
    for ours, theirs in zip(some, whole, strict=True):
        assert ours["predicted"] == theirs["predicted"]
        assert float(ours["confidence"]) == pytest.approx(float(theirs["confidence"]), abs=0.001)


@needs_encoder
def test_odd_texts_and_explanations(encoded):
    texts = ["so the remote", "", "bill " * 50_000, "x" * 1_000_000, "\ud83d"]
    done = run(
        "predict",
        "-m",
        encoded,
        "--explain",
        stdin="".join(json.dumps({"text": t}) + "\n" for t in texts),
    )
    assert done.rows[0]["evidence"].startswith("remote:") and done.rows[1]["decision"] != "accept"
    assert done.err == "" and all(0 <= value <= 1 for value in done.column("confidence"))


@needs_encoder
def test_the_cached_copy_is_used_without_opening_a_socket(encoded):
    guard = "import sys; sys.addaudithook(lambda e, _: e.startswith('socket.') and sys.exit(e))"
    for arguments in ("predict", "-m", encoded), ("train", "--encoder", "minilm"):
        done = attempt(
            [sys.executable, "-c", f"{guard}; import callclass.__main__", *arguments, TEST]
        )
        assert (done.status, done.err) == (0, "")


@needs_encoder
def test_an_empty_home_stays_empty(folder):
    run("train", SEEDS, "--encoder", folder, "-o", "m")
    home = Path("home").absolute()
    home.mkdir()
    # Nothing else is passed on, since onnxruntime keeps quiet by itself where CI is set.
    bare = {"HOME": str(home), "PYTHONPATH": str(ROOT)}
    assert len(run("predict", "-m", "m", SEEDS, env=bare).rows) == len(read_rows(SEEDS))
    assert list(home.iterdir()) == []


@needs_encoder
@pytest.mark.parametrize("own", [None, "0"])
def test_telemetry_is_off_for_a_download_and_the_settings_come_back(monkeypatch, own):
    import huggingface_hub as hub

    def list_repo_files(name):
        raise OSError(f"opted out: {hub.constants.HF_HUB_DISABLE_TELEMETRY}")

    monkeypatch.setattr(hub, "list_repo_files", list_repo_files)
    monkeypatch.setattr(hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    if own:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", own)
    with pytest.raises(CallclassError, match="opted out: True"):
        locate("nobody/nothing")
    assert os.environ.get("ORT_DISABLE_TELEMETRY") == own
    assert hub.constants.HF_HUB_DISABLE_TELEMETRY is False


@needs_encoder
def test_missing_weights_get_the_command_that_fetches_them(encoded):
    bare = {**os.environ, "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "1"}
    assert "hf download Xenova/all-MiniLM-L6-v2 onnx/" in refusal(
        "predict", "-m", encoded, SEEDS, env=bare
    )
    assert "cannot download" in refusal("train", SEEDS, "--encoder", "minilm", env=bare)
    assert run("inspect", encoded, env=bare).metrics["encoder"] == "Xenova/all-MiniLM-L6-v2"
    assert run("inspect", "--table", "terms", encoded, env=bare).rows


@needs_encoder
def test_a_folder_can_move_but_not_change(folder):
    run("train", SEEDS, "--encoder", folder, "-o", "m")
    before = run("predict", "-m", "m", SEEDS).data
    folder.rename("moved")
    assert "new folder as --encoder" in refusal("predict", "-m", "m", SEEDS)
    assert run("predict", "-m", "m", "--encoder", "moved", SEEDS).data == before
    with next(Path("moved/onnx").iterdir()).open("r+b") as weights:
        weights.write(b"\xff" * 64)
    assert "not the encoder weights" in refusal("predict", "-m", "m", "--encoder", "moved", SEEDS)
    assert "not a usable encoder" in refusal("train", SEEDS, "--encoder", "moved")


@needs_encoder
def test_the_encoders_own_pooling_and_limit_are_followed(folder):
    texts = ["my remote is dead", "my remote is fine but there is no picture"]
    usual = Encoder.named(str(folder)).encode(texts)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(
        '{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'
    )
    assert 0.1 < Encoder.named(str(folder)).encode(texts)[0] @ usual[0] < 0.9
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 5}')
    first, second = Encoder.named(str(folder)).encode(texts)
    # Each is now the mean of several parts, and so still tells of its whole text.
    assert first @ usual[0] < 0.9 and 0.5 < first @ second < 0.99


@needs_encoder
def test_one_example_a_class_with_a_pool():
    for name, options in ("plain", ()), ("encoded", ("--encoder", "minilm")):
        run("train", SEEDS, "--unlabelled", CALLS, *options, "-o", name)
    assert accuracy("encoded") > max(0.702, accuracy("plain"))


@needs_encoder
def test_compare_audit_and_suggest_take_one(encoded):
    plain, better = run(
        "compare", SEEDS, "--test", TEST, "-a", "subword", "-a", "subword:encoder=minilm"
    ).rows
    assert better["accuracy"] > plain["accuracy"]
    rows = [
        *(tuple(row.values()) for row in read_rows(TEST)),
        ("no_sound", "let me pay what i owe"),
    ]
    worst = run("audit", "--encoder", "minilm", stdin=table("label text", rows)).rows[0]
    assert (worst["text"], worst["suggested"]) == ("let me pay what i owe", "make_payment")
    for options in ("--encoder", "minilm"), ("-m", encoded):
        picks = run("suggest", "-n", 10, DAY, *options).column("text")
        assert len(set(picks)) == 10 and picks != run("suggest", "-n", 10, DAY).column("text")
