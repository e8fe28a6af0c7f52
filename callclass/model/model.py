"""A trained model: the public face of a stack of predictors."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from callclass.classifiers.parameters import Value
from callclass.core.arrays import Array, Bools, Floats, Ints, numbered
from callclass.core.errors import CallclassError, UsageError
from callclass.core.feedback import listed, note
from callclass.core.files import Sink, open_output
from callclass.core.storing import arrays_of, nested
from callclass.data.calls import Calls
from callclass.data.label_map import GivenMap, LabelMap
from callclass.data.labels import label_key
from callclass.data.values import LABEL_TYPES, Call, as_calls
from callclass.features.featuriser import Featuriser
from callclass.model.container import write_container
from callclass.model.decisions import DECISIONS, REJECTED, Thresholds, as_printed
from callclass.model.predictor import Predictor, Query
from callclass.model.ranking import Ranking
from callclass.model.sketch import Sketch
from callclass.records.parts import Parts
from callclass.records.source import Rename

_PLACES_AT_ONCE = 1 << 18


class Prediction(NamedTuple):
    """Where a call can have several reasons, `predicted`, `turn` and `quote` are lists."""

    predicted: Any
    confidence: float  # the probability that it is right, to four decimals
    decision: str  # accept, confirm or reject
    confidences: list[float] | None = None  # of each label of a list
    turn: Any = None  # where the caller raised the reason, counted from 1
    quote: Any = None
    decisions: list[str] | None = None  # for each label of a list
    top: list[tuple[Any, float]] | None = None  # the best labels, with their confidences
    evidence: str | None = None

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._asdict().items() if value is not None)
        return f"Prediction({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class Model:
    """It never changes, so threads can share one."""

    predictor: Predictor
    names: list[str]  # of its labels
    label_rows: list[int]  # how many training rows had each
    facts: Mapping[str, Value]  # about its training
    text_columns: tuple[str, ...] = ()  # where its texts came from, if that was unusual
    parts: Parts = field(default_factory=Parts)
    label_type: str = "str"  # what a Python program gave its labels as
    out_of_scope: int | None = None  # the label that is always rejected
    accept: float | None = None  # a threshold that was found for it
    sketch: Sketch | None = None  # of its training texts. Formats 1 and 2 had none
    label_map: Mapping[str, str] = field(default_factory=dict)  # as it was calibrated with
    digest: str = ""  # the SHA-256 of the bytes that it was read from

    def __repr__(self) -> str:
        return f"<callclass.Model: {self.facts['algorithm']}, {len(self.names)} labels>"

    @cached_property
    def labels(self) -> list[Any]:
        """Its names as the type that it was trained on, unless a label map changed that."""
        with suppress(ValueError, KeyError):
            return list(map(LABEL_TYPES[self.label_type], self.names))
        return self.names

    @property
    def featuriser(self) -> Featuriser:
        return self.predictor.scorer.featuriser

    def predict(
        self,
        text: Call,
        *,
        top: int | Literal["all"] | None = None,
        among: Iterable[object] | None = None,
        explain: bool = False,
        accept: float | None = None,
        reject: float | None = None,
        all_reasons: bool = False,
        label_map: GivenMap | None = None,
    ) -> Prediction:
        """Label one call, as `callclass predict` does, and with the same thresholds by default."""
        calls = as_calls([text], self.parts, "text")
        model = self.with_label_map(label_map, accept)
        return model._predictions(calls, top, among, explain, accept, reject, all_reasons)[0]

    def predict_all(
        self,
        texts: Iterable[Call],
        *,
        top: int | Literal["all"] | None = None,
        among: Iterable[object] | None = None,
        explain: bool = False,
        accept: float | None = None,
        reject: float | None = None,
        all_reasons: bool = False,
        label_map: GivenMap | None = None,
    ) -> list[Prediction]:
        """The same for many calls, and far sooner than one by one."""
        calls = as_calls(texts, self.parts, "texts", self.text_columns)
        model = self.with_label_map(label_map, accept)
        return model._predictions(calls, top, among, explain, accept, reject, all_reasons)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced only on success."""
        with open_output(os.fspath(path)) as sink:
            self.write(sink)

    def write(self, sink: Sink) -> None:
        header = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        del header["predictor"], header["sketch"], header["digest"]
        arrays = arrays_of(self.predictor, Predictor)
        arrays |= nested("sketch", arrays_of(self.sketch) if self.sketch else {})
        write_container(sink, header | {"parts": vars(self.parts)}, arrays)

    def query(
        self,
        top: int | str | None = None,
        among: Iterable[object] | None = None,
        all_reasons: bool = False,
    ) -> Query:
        """From a user's options, which it checks."""
        is_valid = None if among is None else self._named(among)
        if top not in (None, 1) and (all_reasons or self.predictor.is_multi_label):
            raise UsageError("`top` ranks single labels, and a list has every label that applies")
        if top == "all":
            top = len(self.names) if is_valid is None else int(is_valid.sum())
        if top is not None and not (isinstance(top, int | np.integer) and top >= 1):
            raise UsageError(f"`top` is a whole number from 1, or 'all', not {top!r}")
        return Query(int(top or 1), all_reasons, self.out_of_scope, is_valid)

    def rank(self, calls: Calls, query: Query | None = None) -> Ranking:
        query = query or self.query()
        if query.among is None:
            return self.predictor.rank(calls, query)
        is_list = query.all_reasons or self.predictor.is_multi_label
        every = query if is_list else replace(query, top=len(self.names))
        blocks = calls.blocks(every.top, _PLACES_AT_ONCE)
        rankings = (self.predictor.rank(block, every) for block in blocks)
        return Ranking.joined([ranking.among(query.among, query.top) for ranking in rankings])

    def decisions(self, ranking: Ranking, thresholds: Thresholds) -> Ints:
        """For each whole answer, an index of DECISIONS."""
        return self._decided(ranking, ranking.confidence[:, None], thresholds)[:, 0]

    def reason_decisions(self, ranking: Ranking, thresholds: Thresholds) -> list[list[str]]:
        """For each label of each list."""
        decisions = self._decided(ranking, ranking.probabilities, thresholds)
        return ranking.by_row(np.array(DECISIONS, dtype=object)[decisions])

    def mapped(self, rename: Rename) -> "Model":
        """It gives each label's new name. Labels that share one are judged as one class."""
        renamed = list(map(rename, self.names))
        names, groups = numbered(renamed)
        if len(names) == len(renamed):
            return replace(self, names=names)
        if len(names) == 1:
            raise CallclassError(f"`label_map` gives every label one name, {names[0]!r}")
        out_of_scope = None if self.out_of_scope is None else int(groups[self.out_of_scope])
        if out_of_scope is not None and renamed.count(name := names[out_of_scope]) > 1:
            note(f"{name!r} holds the out-of-scope class, so all its calls are rejected")
        predictor = self.predictor.with_scorers(lambda s: replace(s, head=s.head.merged(groups)))
        rows = np.bincount(groups, self.label_rows).astype(np.int64).tolist()
        return replace(
            self, predictor=predictor, names=names, label_rows=rows, out_of_scope=out_of_scope
        )

    def with_label_map(self, given: GivenMap | None, accept: float | None) -> "Model":
        """`mapped` by a user's map. `accept` is the user's threshold, if there is one."""
        if given is None:
            return self
        label_map = LabelMap.of(given)
        model = self.mapped(label_map)
        label_map.note_unmatched()
        # The stored threshold still applies, since the default is usually lower.
        if len(model.names) < len(self.names) and accept is None and self.accept is not None:
            note(
                f"the stored threshold, {self.accept}, is not assured for merged labels; run"
                " calibrate with `label_map`, or give `accept`"
            )
        return model

    def with_open_encoder(self, place: str | None = None) -> "Model":
        """Ready to predict. `place` says where its encoder is now, if that has moved."""
        if self.featuriser.encoder is None:
            return self
        encoder = self.featuriser.encoder.for_prediction(place)
        predictor = self.predictor.with_scorers(
            lambda scorer: replace(scorer, featuriser=scorer.featuriser.with_encoder(encoder))
        )
        return replace(self, predictor=predictor)

    def _decided(self, ranking: Ranking, probabilities: Floats, thresholds: Thresholds) -> Ints:
        decisions = np.minimum(
            thresholds.decisions(probabilities), ranking.highest_decision[:, None]
        )
        if self.out_of_scope is not None:
            decisions[ranking.labels[:, : decisions.shape[1]] == self.out_of_scope] = REJECTED
        return decisions

    @cached_property
    def _label_array(self) -> Array:
        """With None last, for an empty place."""
        return np.array([*self.labels, None], dtype=object)

    @cached_property
    def _label_of_key(self) -> dict[str, int]:
        return {label_key(name): label for label, name in enumerate(self.names)}

    def _named(self, given: Iterable[object]) -> Bools:
        """Which labels these are. Commas separate several, unless a label has that very name."""
        known, names = self._label_of_key, []
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        for name in map(str, [given] if is_one else given):
            names += [name] if label_key(name) in known else name.split(",")
        if not names or (unknown := [name for name in names if label_key(name) not in known]):
            problem = f"the model has no label {listed(unknown)}" if names else "it is empty"
            raise UsageError(f"`among`: {problem}; choose from {listed(self.names)}")
        is_named = np.zeros(len(self.names), dtype=np.bool_)
        is_named[[known[label_key(name)] for name in names]] = True
        return is_named

    def _predictions(
        self,
        calls: Calls,
        top: int | str | None,
        among: Iterable[object] | None,
        explain: bool,
        accept: float | None,
        reject: float | None,
        all_reasons: bool,
    ) -> list[Prediction]:
        thresholds = Thresholds.of(accept, reject, self.accept)
        ranking = self.rank(calls, self.query(top, among, all_reasons))
        columns: dict[str, Iterable[Any]] = dict.fromkeys(Prediction._fields, repeat(None))
        columns["predicted"] = ranking.by_row(self._label_array.take(ranking.labels))
        columns["confidence"] = as_printed(ranking.confidence).tolist()
        columns["decision"] = map(
            DECISIONS.__getitem__, self.decisions(ranking, thresholds).tolist()
        )
        if ranking.is_multi_label:
            columns["confidences"] = ranking.printed_probabilities()
            columns["decisions"] = self.reason_decisions(ranking, thresholds)
        elif top:
            columns["top"] = ranking.best(self.labels)
        if explain:
            columns["evidence"] = self.predictor.explain(calls, ranking)
        if all_reasons or np.count_nonzero(calls.has_turns):
            is_quoted = calls.has_turns | all_reasons
            for name, values in ("turn", ranking.turn_numbers()), ("quote", ranking.quoted(calls)):
                columns[name] = np.where(is_quoted, np.fromiter(values, object), np.array(None))
        return list(map(Prediction._make, zip(*columns.values(), strict=False)))
