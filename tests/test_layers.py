"""Imports point down, and each library has one home."""

import ast

import pytest
from harness import ROOT

LAYERS = [
    "cli",
    "workflows",
    "model",
    "figures",
    "evaluation",
    "clustering",
    "classifiers",
    "features",
    "text",
    "streams",
]
HOMES = {"click": "cli", "tqdm": "cli", "matplotlib": "figures", "nltk": "text", "sklearn": None}
FILES = sorted((ROOT / "callclass").glob("*/*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    above = LAYERS[: LAYERS.index(layer)]
    files = [path for path in FILES if path.parent.name == layer]
    assert files
    for path in files:
        for top, *rest in imported(path):
            assert HOMES.get(top, layer) == layer, path
            assert top != "callclass" or not rest or rest[0] not in above, path


def test_every_package_is_a_layer():
    assert {path.parent.name for path in FILES} == set(LAYERS)
