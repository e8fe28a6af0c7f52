"""Vectors for texts from a pretrained sentence encoder, run through onnxruntime."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from callclass.arrays import Floats, Ints, numbered, unit_rows
from callclass.errors import CallclassError
from callclass.features.encoder_files import (
    POOLINGS,
    TOKENIZER,
    Location,
    locate,
    pooling_of,
    token_limit_of,
    without_telemetry,
)
from callclass.feedback import track
from callclass.stored import require
from callclass.threads import in_threads

_TOKENS_A_TASK = 512
_TEXTS_AT_ONCE = 1 << 16
_CHARACTERS_A_TOKEN = 32  # more than any token has, so cutting a long text there loses nothing
_REMEMBERED_IN_A_STREAM = 1 << 15


@dataclass(frozen=True)
class Identity:
    """What a model records of its encoder."""

    location: Location
    digest: str  # of the weights and the tokenizer
    pooling: str
    token_limit: int
    width: int

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Identity":
        identity = Identity(**{**stored, "location": Location(**stored["location"])})
        require(
            all(isinstance(part, str) for part in vars(identity.location).values()), "no encoder"
        )
        require(identity.pooling in POOLINGS.values(), "an unknown pooling")
        require(
            all(type(n) is int and 0 < n < 1 << 20 for n in (identity.token_limit, identity.width)),
            "a bad size",
        )
        return identity


class Encoder:
    """It opens its files at first use, so that a model can be inspected without them."""

    def __init__(
        self, identity: Identity, remembered: int | None = _REMEMBERED_IN_A_STREAM
    ) -> None:
        self.identity, self._remembered = identity, remembered
        self._network: _Network | None = None
        self._known: dict[int, Floats] = {}

    @staticmethod
    def named(typed: str) -> "Encoder":
        """For training: it remembers every text."""
        location = locate(typed)
        folder = location.folder()
        draft = Identity(location, "", pooling_of(folder), token_limit_of(folder), 0)
        network = _Network(draft)
        width = network.vectors(network.token_ids(["hello"])).shape[1]
        encoder = Encoder(replace(draft, digest=network.digest, width=width), None)
        encoder._network = network
        return encoder

    def moved(self, typed: str) -> "Encoder":
        """The same encoder, from another place."""
        location = locate(typed)
        if (location.folder() / self.identity.location.weights).is_file():
            location = replace(location, weights=self.identity.location.weights)
        return Encoder(replace(self.identity, location=location))

    def open(self) -> "_Network":
        self._network = self._network or _Network(self.identity)
        return self._network

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit rows. A text that was met lately is not encoded again."""
        network = self.open()
        distinct, numbers = numbered(texts)
        new = [text for text in distinct if hash(text) not in self._known]
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            part = new[start : start + _TEXTS_AT_ONCE]
            ids = network.token_ids(part)
            tasks = _by_length(np.array(list(map(len, ids))))
            answers = in_threads(network.vectors, [[ids[row] for row in rows] for rows in tasks])
            for vectors, rows in zip(track(answers, "encoding", len(tasks)), tasks, strict=True):
                self._known.update(zip((hash(part[row]) for row in rows), vectors, strict=True))
        vectors = np.array([self._known[hash(text)] for text in distinct], dtype=np.float32)
        surplus = len(self._known) - self._remembered if self._remembered else 0
        for key in list(islice(self._known, max(0, surplus))):
            del self._known[key]
        return vectors.reshape(len(distinct), self.identity.width)[numbers]


def _by_length(lengths: Ints) -> list[list[int]]:
    """Groups of rows with equally many tokens, which need no padding."""
    groups = []
    for length in np.unique(lengths).tolist():
        rows, size = np.flatnonzero(lengths == length).tolist(), max(1, _TOKENS_A_TASK // length)
        groups += [rows[start : start + size] for start in range(0, len(rows), size)]
    return groups


class _Network:
    @without_telemetry()
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        folder = identity.location.folder()
        weights, vocabulary = (
            (folder / f).read_bytes() for f in (identity.location.weights, TOKENIZER)
        )
        self.digest = hashlib.sha256(hashlib.sha256(weights).digest() + vocabulary).hexdigest()
        if identity.digest not in ("", self.digest):
            raise CallclassError(
                f"{folder}: not the encoder weights that the model was trained with; give those"
                " with --encoder FOLDER, or train it again"
            )
        # Such weights scale each layer by the whole batch, which would let one row move another.
        self._one_at_a_time = b"DynamicQuantize" in weights
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole texts in parallel use the cores better
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_str(vocabulary.decode())
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(identity.token_limit)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # onnxruntime's errors have no common base
            raise self._unusable(error) from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        most = self._identity.token_limit * _CHARACTERS_A_TOKEN
        # The tokenizer refuses half a surrogate pair, which JSON can spell.
        cut = [text.strip()[:most].encode("utf-8", "ignore").decode() for text in texts]
        return [list(encoding.ids) or [0] for encoding in self._tokenizer.encode_batch(cut)]

    def vectors(self, ids: list[list[int]]) -> Floats:
        batch = np.array(ids, dtype=np.int64)
        parts = np.split(batch, len(batch)) if self._one_at_a_time else [batch]
        states = np.concatenate(list(map(self._run, parts))).astype(np.float32, copy=False)
        if states.ndim == 3:
            pooling = self._identity.pooling
            if pooling in ("first", "last"):
                states = states[:, 0 if pooling == "first" else -1]
            else:
                states = states.mean(axis=1) if pooling == "mean" else states.max(axis=1)
        return unit_rows(states)

    def _run(self, ids: Ints) -> Floats:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        try:
            states: Floats = self._session.run([self._output], {n: given[n] for n in self._inputs})[
                0
            ]
        except Exception as error:
            raise self._unusable(error) from None
        return states

    def _unusable(self, error: Exception) -> CallclassError:
        cause = str(error).strip().partition("\n")[0][:200]
        return CallclassError(f"{self._identity.location.name}: not a usable encoder ({cause})")
