"""Imports point down and make no circle, and each library has one home."""

import ast
import re
import sys
from graphlib import TopologicalSorter

import pytest
from harness import CALLCLASS, KEPT, ROOT, SEEDS, attempt

import callclass

LAYERS = [
    "cli",
    "api",
    "learning",
    "model",
    "figures",
    "evaluation",
    "clustering",
    "classifiers",
    "features",
    "encoder",
    "data",
    "text",
    "inbox",
    "transcripts",
    "records",
    "core",
]
DOORS = {"callclass": "api", "callclass.sklearn": "api", "callclass.__main__": "cli"}
HOMES = {
    "click": "cli",
    "tqdm": "cli",
    "matplotlib": "figures",
    "nltk": "text",
    "simplemma": "text",
    "onnx": "encoder",
    "onnxruntime": "encoder",
    "safetensors": "encoder",
    "tokenizers": "encoder",
    "huggingface_hub": "encoder",
    "pyarrow": "records",
    "yaml": "transcripts",
    "sklearn": "api",
}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): (
        path.read_text(encoding="utf-8")
    )
    for path in sorted((ROOT / "callclass").rglob("*.py"))
}


def layer_of(module):
    return DOORS.get(module) or module.split(".")[1]


def imported(module):
    """Wherever the statement stands: in a function, or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in SOURCES else node.module


def libraries_loaded_by(*arguments):
    done = attempt([sys.executable, "-X", "importtime", *map(str, arguments)])
    assert done.status == 0, done.err
    return {line.split("|")[-1].strip().split(".")[0] for line in done.err.splitlines()}


def test_every_module_is_in_a_layer():
    assert DOORS.keys() <= SOURCES.keys() and set(map(layer_of, SOURCES)) == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    above = LAYERS[: LAYERS.index(layer)]
    for module in (module for module in SOURCES if layer_of(module) == layer):
        for other in imported(module):
            top = other.split(".")[0]
            assert HOMES.get(top, layer) == layer, (module, other)
            assert top != "callclass" or layer_of(other) not in above, (module, other)


def test_there_is_no_import_circle():
    graph = {module: SOURCES.keys() & imported(module) for module in SOURCES}
    order = list(TopologicalSorter(graph).static_order())  # its error names the circle
    assert order.index("callclass.core.errors") < order.index("callclass.__main__")


def test_a_layers_own_init_imports_nothing():
    """It runs before any of the layer's modules, which the graph above would not show."""
    assert not [other for layer in LAYERS for other in imported(f"callclass.{layer}")]


def test_the_lazy_names_are_those_that_type_checkers_see():
    homes = {getattr(callclass, name).__module__ for name in callclass.__all__}
    assert homes == SOURCES.keys() & imported("callclass")
    assert set(callclass.__all__) <= set(dir(callclass)) and not hasattr(callclass, "absent")


def test_only_the_command_line_knows_of_stages():
    # A model file has a part called "features", which is no column.
    mention = re.compile(
        r"""(?<![a-z])stage|Stage|STAGE|["'`]tokens["'`]|(?<!nested\()(?<!part\()["'`]features["'`]"""
        r"|(tokens|features) column"
    )
    assert mention.search(SOURCES["callclass.cli.pipe"])
    assert not [
        f"{module}: {line.strip()}"
        for module, source in SOURCES.items()
        for line in source.splitlines()
        if layer_of(module) != "cli" and mention.search(line)
    ]


@pytest.mark.parametrize("arguments", [("-c", "import callclass"), (CALLCLASS, "--help")])
def test_the_doors_load_nothing_heavy(arguments):
    loaded = libraries_loaded_by(*arguments)
    heavy = {"numpy", "scipy", "nltk", "pyarrow", "pandas", "sklearn"}
    assert "callclass" in loaded and not loaded & heavy


def test_only_the_estimator_knows_of_scikit_learn():
    users = {m for m in SOURCES for other in imported(m) if "sklearn" in other.split(".")}
    assert users == {"callclass.sklearn"}


@pytest.mark.parametrize("options", ["", "--stem porter --stopwords spoken --bag"])
def test_preprocess_loads_no_scipy(options):
    loaded = libraries_loaded_by(CALLCLASS, "preprocess", SEEDS, *options.split())
    assert "numpy" in loaded and not loaded & {"scipy", "nltk", "pyarrow"}


def test_predict_loads_only_what_it_uses():
    loaded = libraries_loaded_by(CALLCLASS, "predict", "-m", KEPT / "3-subword.model", SEEDS)
    assert "scipy" in loaded and not loaded & {"nltk", "pyarrow", "simplemma", "tqdm"}
    assert "unittest" not in loaded  # which scipy would bring, by way of numpy.testing
