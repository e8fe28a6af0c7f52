"""Open a model file of any format. Only what a check finds wrong is called damage."""

import os
from typing import TYPE_CHECKING

from callclass.core.errors import CallclassError, UsageError
from callclass.core.files import input_name
from callclass.core.process import importing
from callclass.core.restoring import Stored
from callclass.core.stored import DamageError, require
from callclass.core.storing import Arrays
from callclass.model.container import Entry, Header, entry, read_container
from callclass.records.parts import Parts

if TYPE_CHECKING:
    from callclass.model.model import Model


def load(path: str | os.PathLike[str], *, encoder: str | os.PathLike[str] | None = None) -> "Model":
    """Open a saved model. `encoder` is its encoder's folder, if that has moved."""
    model = read_model(os.fspath(path))
    if encoder and not model.featuriser.encoder:
        raise UsageError(f"{path} was trained without an encoder, so it takes no `encoder`")
    return model.with_open_encoder(os.fspath(encoder) if encoder else None)


def read_model(path: str) -> "Model":
    """Its encoder, if it has one, is not opened."""
    try:
        with importing("scipy.sparse"):  # which takes longer than expanding the arrays
            version, header, arrays, digest = read_container(path)
        if version == 1:
            from callclass.model.format_1 import as_format_2

            header, arrays = as_format_2(header, arrays)
        if version <= 2:
            from callclass.model.format_2 import as_format_3

            header, arrays = as_format_3(header, arrays)
        return _restored(header, arrays, digest)
    except DamageError as error:
        raise CallclassError(
            f"{input_name(path)}: a damaged model ({error}); copy or train it again"
        ) from None


def _restored(header: Header, arrays: Arrays, digest: str) -> "Model":
    # A kind of layer or head can be restored once it is imported.
    from callclass.data.values import LABEL_TYPES
    from callclass.model import any_of, call_reader, cascade, one_of, whole_calls  # noqa: F401
    from callclass.model.model import Model
    from callclass.model.predictor import Predictor
    from callclass.model.sketch import Sketch

    names, rows = _list_of(str, header, "names"), _list_of(int, header, "label_rows")
    require(len(names) == len(rows) > 0, "its labels are missing")
    require(min(rows) >= 0 and max(rows) < 1 << 62, "its labels' rows are out of range")
    predictor = Stored(arrays, sizes={"labels": len(names)}).read(Predictor)
    require(predictor.scorer.head.label_of_class.max() == len(names) - 1, "a label has no class")
    facts = entry(header, "facts", dict)
    entry(facts, "algorithm", str)
    require(entry(header, "label_type", str) in LABEL_TYPES, "its labels' type is unknown")
    out_of_scope, accept = header.get("out_of_scope"), header.get("accept")
    if out_of_scope is not None:
        require(0 <= entry(header, "out_of_scope", int) < len(names), "no such class")
    require(accept is None or 0 <= entry(header, "accept", float) <= 1, "no such threshold")
    sketch, label_map = Stored(arrays).part("sketch"), entry(header, "label_map", dict)
    require(set(map(type, label_map.values())) <= {str}, "its label map holds no names")
    return Model(
        predictor,
        names,
        rows,
        facts,
        text_columns=tuple(_list_of(str, header, "text_columns")),
        parts=_parts(entry(header, "parts", dict)),
        label_type=header["label_type"],
        out_of_scope=out_of_scope,
        accept=accept,
        sketch=sketch.read(Sketch) if sketch.contents() else None,
        label_map=label_map,
        digest=digest,
    )


def _parts(stated: Header) -> Parts:
    speaker, alternatives = stated.get("speaker"), stated.get("alternatives")
    require({type(speaker), type(alternatives)} <= {str, type(None)}, "a name is no text")
    return Parts(speaker, alternatives, tuple(_list_of(str, stated, "context_column")))


def _list_of(kind: type[Entry], header: Header, name: str) -> list[Entry]:
    values = entry(header, name, list)
    require(set(map(type, values)) <= {kind}, f"its header has no {name}")
    return values
