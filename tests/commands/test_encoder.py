"""--encoder, with the real MiniLM. The first run downloads it."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    CALLCLASS,
    CALLS,
    DAY,
    ROOT,
    SEEDS,
    TEST,
    attempt,
    classifier_of,
    hub_folder,
    needs_encoder,
    read_rows,
    refusal,
    run,
    table,
)

from callclass.core.errors import CallclassError
from callclass.encoder.encoder import Encoder


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    path = tmp_path_factory.mktemp("encoded") / "model"
    run("train", CALLS, "--encoder", "minilm", "-o", path)
    return path


@pytest.fixture
def folder():
    return Path(shutil.copytree(hub_folder("minilm"), "copy"))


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
def test_the_cached_copy_is_used_without_the_network(encoded):
    """Workers have a pair of local sockets, which connect to nothing."""
    is_network = "e.startswith('socket.') and e != 'socket.__new__'"
    guard = f"import sys; sys.addaudithook(lambda e, _: {is_network} and sys.exit(e))"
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
@pytest.mark.parametrize("setting", [None, "0"])
def test_telemetry_is_off_for_a_download_and_the_settings_come_back(monkeypatch, setting):
    import huggingface_hub as hub

    def model_info(name, revision):
        raise OSError(f"opted out: {hub.constants.HF_HUB_DISABLE_TELEMETRY}")

    monkeypatch.setattr(hub, "model_info", model_info)
    monkeypatch.setattr(hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    if setting:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", setting)
    with pytest.raises(CallclassError, match="opted out: True"):
        Encoder.named("nobody/nothing")
    assert os.environ.get("ORT_DISABLE_TELEMETRY") == setting
    assert hub.constants.HF_HUB_DISABLE_TELEMETRY is False


@pytest.fixture
def hf_home():
    """The environment of a user whose HF_HOME has minilm's downloads, and no graph yet."""
    from callclass.encoder import hub

    repository, name = hub_folder("minilm").parents[1], "callclass/sentence-transformers"
    shutil.copytree(repository, Path("hf/hub", repository.name))
    shutil.copytree(hub.assets_cache().parent / name, Path("hf/assets", name))
    Path("home").mkdir()
    return {"HOME": str(Path("home").absolute()), "HF_HOME": "hf", "HF_HUB_OFFLINE": "1"}


@needs_encoder
def test_cron_finds_an_encoder_that_was_under_hf_home(hf_home):
    assert "building" in run("train", SEEDS, "--encoder", "minilm", "-o", "m", env=hf_home).err
    done = run("predict", "-m", "m", SEEDS, env={"HOME": hf_home["HOME"]})
    assert len(done.rows) == len(read_rows(SEEDS)) and done.err == ""
    assert list(Path("home").iterdir()) == []
    # A graph that is lost is built again, with the same results.
    shutil.rmtree("hf/assets")
    assert run("predict", "-m", "m", SEEDS, env=hf_home).data == done.data


@needs_encoder
def test_a_half_filled_cache_is_not_taken_for_the_whole(hf_home):
    next(Path("hf/hub").rglob("sentence_bert_config.json")).unlink()
    done = attempt([CALLCLASS, "train", SEEDS, "--encoder", "minilm"], env=hf_home)
    assert done.status == 1 and "cannot download" in done.err


@needs_encoder
def test_missing_weights_get_the_command_that_fetches_them(hf_home):
    run("train", SEEDS, "--encoder", "minilm", "-o", "m", env=hf_home)
    shutil.rmtree("hf")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    assert f"hf download {name} model.s" in refusal("predict", "-m", "m", SEEDS, env=hf_home)
    assert "cannot download" in refusal("train", SEEDS, "--encoder", "minilm", env=hf_home)
    assert run("inspect", "m", env=hf_home).metrics["encoder"] == name
    assert run("inspect", "--table", "terms", "m", env=hf_home).rows


@needs_encoder
def test_a_folder_can_move_but_not_change(folder):
    run("train", SEEDS, "--encoder", folder, "-o", "m")
    before = run("predict", "-m", "m", SEEDS).data
    folder.rename("moved")
    assert "new folder as --encoder" in refusal("predict", "-m", "m", SEEDS)
    assert run("predict", "-m", "m", "--encoder", "moved", SEEDS).data == before
    with Path("moved/model.safetensors").open("r+b") as weights:
        weights.write(b"\xff" * 64)
    assert "not the encoder weights" in refusal("predict", "-m", "m", "--encoder", "moved", SEEDS)
    with pytest.raises(CallclassError, match="not a usable encoder"):
        Encoder.named("moved")


@needs_encoder
def test_a_text_over_the_limit_is_the_mean_of_its_parts(folder):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 7}')
    halves = ["the remote is broken", "and so is everything"]
    whole, *parts = Encoder.named(str(folder)).encode([" ".join(halves), *halves])
    assert whole @ sum(parts) / np.linalg.norm(sum(parts)) > 0.9999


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
