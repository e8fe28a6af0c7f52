"""An encoder's own files are followed, or it is refused. See tiny_encoders.py for the oracle."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import needs_encoder
from tiny_encoders import LAYOUTS, MODULE, PUBLISHED, REFERENCES, TEXTS, make, write_json

import callclass
from callclass.core.restoring import Stored
from callclass.core.storing import arrays_of
from callclass.encoder import hub
from callclass.encoder.encoder import Encoder
from callclass.encoder.repository import SHORT_NAMES

pytestmark = needs_encoder


@pytest.fixture
def tiny(monkeypatch, tmp_path):
    """Makes one, whose graph stays out of the user's cache."""

    def made(**layout):
        folder = Path(make("tiny", **layout))
        monkeypatch.setattr(hub, "assets_cache", lambda: tmp_path / "graphs")
        return folder

    return made


def worst_cosine(encoder, name):
    expected = np.array(json.loads(REFERENCES.read_text())[name])
    return ((encoder.encode(TEXTS) * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)).min()


def export(folder, home=""):
    """Unquantised, as onnx/model.onnx."""
    from callclass.encoder.transformer import built

    config = json.loads((folder / home / "config.json").read_text())
    path = folder / "onnx/model.onnx"
    path.parent.mkdir()
    path.write_bytes(built(folder / home / "model.safetensors", config, quantised=False))
    return path


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_encoders_give_their_makers_vectors(name):
    hub_name = f"sentence-transformers/{SHORT_NAMES[name][0]}" if name in SHORT_NAMES else name
    if name != "minilm" and not (hub.assets_cache() / hub_name).is_dir():
        pytest.skip(f"{name} is large, and has not been downloaded")
    assert worst_cosine(Encoder.named(name), name) > 0.99


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_librarys_vectors(name, tiny):
    folder = tiny(**LAYOUTS[name])
    exact = Encoder.named(str(export(folder, LAYOUTS[name].get("home", ""))))
    restored = Stored(arrays_of(exact)).read(Encoder)
    assert worst_cosine(restored, f"tiny-{name}") > 0.99999
    shipped = Encoder.named(str(folder))
    assert shipped.identity.location.weights.endswith(".safetensors")
    assert worst_cosine(shipped, f"tiny-{name}") > 0.99


def test_a_second_tokenizer_does_not_hide_the_pooling(tiny):
    folder = tiny(**LAYOUTS["first"])
    weights = export(folder)
    shutil.copy(folder / "tokenizer.json", weights.parent)
    assert worst_cosine(Encoder.named(str(weights)), "tiny-first") > 0.99999
    with pytest.raises(callclass.CallclassError, match="no way to know its pooling"):
        Encoder.named(str(weights.parent))


def test_another_family_runs_from_its_export(tiny):
    folder = tiny()
    export(folder)
    write_json(folder / "config.json", {"model_type": "other"})
    assert worst_cosine(Encoder.named(str(folder)), "tiny-bert") > 0.99999


def test_weights_in_another_file_are_read_and_digested(tiny):
    import onnx

    weights = export(tiny())
    onnx.save(onnx.load(weights), weights, save_as_external_data=True, location="more")
    more = weights.with_name("more")
    more.symlink_to(more.rename("blob").absolute())  # as in the hub's cache
    encoder = Encoder.named(str(weights))
    assert worst_cosine(encoder, "tiny-bert") > 0.99999
    more.write_bytes(more.read_bytes()[::-1])
    with pytest.raises(callclass.CallclassError, match="not the encoder weights"):
        Encoder(encoder.identity).for_prediction()


def test_a_built_graph_is_kept_until_its_settings_change(tiny):
    folder = tiny()
    identity = Encoder.named(str(folder)).identity
    (graph,) = Path("graphs").iterdir()
    first = graph.stat().st_ino
    assert Encoder.named(str(folder)).identity == identity and graph.stat().st_ino == first
    config = json.loads((folder / "config.json").read_text())
    write_json(folder / "config.json", config | {"num_attention_heads": 2})
    with pytest.raises(callclass.CallclassError, match="not the encoder weights"):
        Encoder(identity).for_prediction()


@pytest.mark.parametrize(
    ("file", "content", "prompt"),
    [
        ("README.md", 'Each text should start with "query: " or "passage: ".', "query: "),
        ("README.md", "It beats e5-small-v2.", ""),
        ("config_sentence_transformers.json", '{"prompts": {"query": "Q ", "text": "T "}}', "Q "),
    ],
)
def test_a_prompt_need_not_be_the_default(file, content, prompt, tiny):
    (tiny() / file).write_text(content)
    assert Encoder.named("tiny").identity.layout.prompt == prompt


def modules(*kinds):
    return [{"type": kind, "path": ""} for kind in (f"{MODULE}.Transformer", *kinds)]


RERANKER = {"model_type": "bert", "architectures": ["BertForSequenceClassification"]}
UNPOOLED = {"modules.json": None, "1_Pooling/config.json": None, "2_Dense/config.json": None}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({**UNPOOLED, "config.json": RERANKER}, "a reranker"),
        (UNPOOLED, "no way to know its pooling"),
        ({"1_Pooling/config.json": None}, "no 1_Pooling/config.json"),
        ({"1_Pooling/config.json": {}}, "names no mode"),
        ({"1_Pooling/config.json": {"pooling_mode": ["cls", "mean"]}}, "by cls and mean"),
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "weightedmean"),
        ({"modules.json": modules(f"{MODULE}.LSTM")}, "LSTM"),
        ({"modules.json": modules("theirs.Pooling")}, "theirs.Pooling"),
        ({"modules.json": [3]}, "damaged"),
        ({"modules.json": None}, "no modules.json"),
        ({"2_Dense/config.json": {"activation_function": "torch.nn.Mish"}}, "Mish"),
        ({"2_Dense/model.safetensors": None}, "no 2_Dense/model.safetensors"),
        ({"2_Dense/model.safetensors": {}}, "cannot read the layer"),
        ({"config.json": {"model_type": "t5"}}, "model_type is t5"),
        ({"config.json": {"model_type": "bert", "position_embedding_type": "rotary"}}, "rotary"),
        ({"model.safetensors": None}, "no model.safetensors and no model.onnx"),
        ({"tokenizer.json": None}, "no tokenizer.json"),
    ],
)
def test_what_cannot_be_followed_is_refused(changes, reason, tiny):
    folder = tiny(after=["Dense"])
    for file, content in changes.items():
        (folder / file).unlink()
        if content is not None:
            write_json(folder / file, content)
    with pytest.raises(callclass.CallclassError, match=reason):
        Encoder.named(str(folder))
