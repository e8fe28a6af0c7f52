"""Find a sentence encoder's files, in a folder or on the Hugging Face hub, and its settings."""

import json
import logging
import os
import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from callclass.core.errors import CallclassError
from callclass.core.feedback import note

SHORT_NAMES = {"minilm": "Xenova/all-MiniLM-L6-v2"}
TOKENIZER = "tokenizer.json"
POOLINGS = {"mean_tokens": "mean", "cls_token": "first", "lasttoken": "last", "max_tokens": "max"}
# Quantised MiniLM is twice as quick, and cost under 0.1 points on held-out rows.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING, _LIMIT = "1_Pooling/config.json", "sentence_bert_config.json"
_TOKENIZER_SETTINGS = "tokenizer_config.json"
_USUAL_LIMIT = 512


@dataclass(frozen=True)
class Location:
    """Where an encoder came from: a hub name and revision, or a folder and no revision."""

    name: str
    revision: str
    weights: str  # relative to its folder

    def folder(self) -> Path:
        """Never downloads."""
        require_extra()
        if not self.revision:
            if not all((Path(self.name) / file).is_file() for file in (self.weights, TOKENIZER)):
                raise CallclassError(
                    f"{self.name}: the model's encoder is not there; put it back, or give its"
                    " new folder as `encoder`"
                )
            return Path(self.name)
        files = [_cached(self.name, file, self.revision) for file in (TOKENIZER, self.weights)]
        if not files[0] or not files[1]:
            mend = [
                "hf",
                "download",
                self.name,
                self.weights,
                TOKENIZER,
                "--revision",
                self.revision,
            ]
            raise CallclassError(
                f"the model's encoder is not in the cache; run: {shlex.join(mend)}"
            )
        return files[0].parent


def require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise CallclassError(
            "an encoder needs an extra; in callclass's folder, run: pip install '.[encoder]'"
        )


@contextmanager
def without_telemetry() -> Iterator[None]:
    """Start onnxruntime, or download, inside this. The caller's settings come back afterwards.

    onnxruntime reads its variable once, as it starts; its `disable_telemetry_events` comes too
    late. The hub reads its own variable on import, which may be past, so its constant is set.
    """
    from huggingface_hub import constants

    variable = "ORT_DISABLE_TELEMETRY"
    runtime, hub = os.environ.get(variable), constants.HF_HUB_DISABLE_TELEMETRY
    os.environ[variable], constants.HF_HUB_DISABLE_TELEMETRY = "1", True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = hub
        if runtime is None:
            os.environ.pop(variable, None)
        else:
            os.environ[variable] = runtime


def locate(typed: str) -> Location:
    """A folder, an .onnx file in one, or a hub name, which is downloaded if it is not cached."""
    require_extra()
    path = Path(typed).absolute()
    if path.is_file():
        folder = path.parent if (path.parent / TOKENIZER).is_file() else path.parent.parent
        location = Location(str(folder), "", str(path.relative_to(folder)))
    elif path.is_dir():
        location = Location(
            str(path), "", _best_weights(typed, [w for w in _WEIGHTS if (path / w).is_file()])
        )
    else:
        return _on_hub(SHORT_NAMES.get(typed, typed))
    if not (Path(location.name) / TOKENIZER).is_file():
        raise CallclassError(f"{typed}: an encoder needs a {TOKENIZER} beside its weights")
    return location


def pooling_of(folder: Path) -> str:
    settings = _settings(folder / _POOLING)
    modes = [key.removeprefix("pooling_mode_") for key, on in settings.items() if on is True]
    modes = [mode for mode in modes if mode != "include_prompt"]
    named = {"cls": "cls_token", "mean": "mean_tokens", "max": "max_tokens"}
    if isinstance(mode := settings.get("pooling_mode"), str):
        modes = [named.get(mode, mode)]
    if len(modes) > 1 or not POOLINGS.keys() >= set(modes):
        raise CallclassError(f"{folder / _POOLING}: cannot pool by {' and '.join(modes)}")
    return POOLINGS[modes[0]] if modes else "mean"


def token_limit_of(folder: Path) -> int:
    stated = (
        _settings(folder / _LIMIT).get("max_seq_length"),
        (_settings(folder / TOKENIZER).get("truncation") or {}).get("max_length"),
        _settings(folder / _TOKENIZER_SETTINGS).get("model_max_length"),
    )
    # A tokenizer with no limit states an enormous one.
    return next((n for n in stated if isinstance(n, int) and 2 < n < 1 << 20), _USUAL_LIMIT)


def _settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError):
        raise CallclassError(f"{path}: not a JSON object; copy the encoder again") from None


def _best_weights(name: str, files: list[str]) -> str:
    for weights in _WEIGHTS:
        if weights in files:
            return weights
    raise CallclassError(f"{name}: no model.onnx there; an encoder must be in ONNX, as minilm is")


def _on_hub(name: str) -> Location:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise CallclassError(
            f"{name}: no such folder, and not minilm or a hub name like OWNER/MODEL"
        )
    if not (_cached(name, TOKENIZER) and (files := [w for w in _WEIGHTS if _cached(name, w)])):
        files = [_download(name)]
    tokenizer = _cached(name, TOKENIZER)
    if not tokenizer:
        raise CallclassError(f"{name}: it has no {TOKENIZER}")
    return Location(name, tokenizer.parent.name, files[0])


def _cached(name: str, file: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, file, revision=revision)
    except ValueError:  # not a name that the hub allows
        return None
    return Path(found) if isinstance(found, str) else None


@without_telemetry()
def _download(name: str) -> str:
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        with _quiet_hub():
            weights = _best_weights(name, list_repo_files(name))
            note(f"downloading the encoder {name}")
            # The weights come last, so that having them means having everything.
            for files in [_POOLING, _LIMIT, _TOKENIZER_SETTINGS, TOKENIZER], [weights]:
                snapshot_download(name, allow_patterns=files)
    except CallclassError:
        raise
    except Exception as error:  # the hub's errors have no common base across its HTTP clients
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CallclassError(
            f"{name}: no such folder, and cannot download it ({cause}); check the name and the"
            " network, or give a folder"
        ) from None
    return weights


@contextmanager
def _quiet_hub() -> Iterator[None]:
    from huggingface_hub import constants

    logger = logging.getLogger("huggingface_hub")
    level, bars = logger.level, constants.HF_HUB_DISABLE_PROGRESS_BARS
    logger.setLevel(logging.ERROR)
    constants.HF_HUB_DISABLE_PROGRESS_BARS = True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        constants.HF_HUB_DISABLE_PROGRESS_BARS = bars
