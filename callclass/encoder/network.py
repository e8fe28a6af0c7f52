"""A tokenizer and a network, run through onnxruntime."""

import hashlib
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from callclass.core.arrays import Floats, Ints, unit_rows
from callclass.core.errors import CallclassError
from callclass.encoder.location import TOKENIZER, Location, without_telemetry

_MOST_CHARACTERS = 50_000  # about an hour of speech


class Network:
    @without_telemetry()
    def __init__(self, location: Location, pooling: str, token_limit: int, digest: str) -> None:
        """The files must have this digest, unless it is empty."""
        self._name, self._pooling, self._token_limit = location.name, pooling, token_limit
        folder = location.folder()
        weights, vocabulary = ((folder / f).read_bytes() for f in (location.weights, TOKENIZER))
        self.digest = hashlib.sha256(hashlib.sha256(weights).digest() + vocabulary).hexdigest()
        if digest not in ("", self.digest):
            raise CallclassError(
                f"{folder}: not the encoder weights that the model was trained with; give their"
                " folder as `encoder`, or train it again"
            )
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # whole texts in parallel use the cores better
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_str(vocabulary.decode())
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(token_limit)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # onnxruntime's errors have no common base
            raise self._unusable(error) from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        # Quantised weights may scale each layer by the whole batch, so that one row moves another.
        probe = np.array(self._token_ids(["hello there my friend"])[0])
        alone, in_company = self._run(probe[None]), self._run(np.stack([probe, probe[::-1]]))
        self._takes_batches = np.allclose(alone[0], in_company[0], atol=1e-4)
        self.width: int = alone.shape[-1]

    def parts(self, texts: Sequence[str]) -> tuple[Ints, list[list[int]]]:
        """Token ids for parts of the texts that are short enough, after whose part each is."""
        # The tokenizer refuses half a surrogate pair, which JSON can spell.
        plain = (
            text.strip()[:_MOST_CHARACTERS].encode("utf-8", "ignore").decode() for text in texts
        )
        pending, done = list(enumerate(plain)), []
        while pending:
            found, pending = zip(pending, self._token_ids([t for _, t in pending]), strict=True), []
            for (row, text), ids in found:
                if len(ids) < self._token_limit or len(text) < 2:
                    done.append((row, ids))
                else:
                    cut = text.find(" ", len(text) // 2, len(text) * 3 // 4) + 1 or len(text) // 2
                    pending += [(row, text[:cut]), (row, text[cut:])]
        done.sort(key=itemgetter(0))
        return np.array([row for row, _ in done]), [ids for _, ids in done]

    def _token_ids(self, texts: list[str]) -> list[list[int]]:
        return [list(encoding.ids) or [0] for encoding in self._tokenizer.encode_batch(texts)]

    def vectors(self, ids: list[list[int]]) -> Floats:
        """Unit rows for texts with equally many tokens."""
        batch = np.array(ids, dtype=np.int64)
        parts = [batch] if self._takes_batches else np.split(batch, len(batch))
        states = np.concatenate(list(map(self._run, parts))).astype(np.float32, copy=False)
        if states.ndim == 3:
            if self._pooling in ("first", "last"):
                states = states[:, 0 if self._pooling == "first" else -1]
            else:
                states = states.mean(axis=1) if self._pooling == "mean" else states.max(axis=1)
        return unit_rows(states)

    def _run(self, ids: Ints) -> Floats:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        try:
            outputs = self._session.run([self._output], {n: given[n] for n in self._inputs})
        except Exception as error:
            raise self._unusable(error) from None
        states: Floats = outputs[0]
        return states

    def _unusable(self, error: Exception) -> CallclassError:
        cause = str(error).strip().partition("\n")[0][:200]
        return CallclassError(f"{self._name}: not a usable encoder ({cause})")
