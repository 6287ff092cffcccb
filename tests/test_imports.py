"""Imports run one way, late ones and those for type checking included."""

import ast
import re
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import tinynn as tn

PACKAGE = Path(tn.__file__).parent
# Each imports only from the lines under it.
LAYERS = """
    __main__
    cli
    lessons export explanations
    storage
    estimators
    windows
    tables plot comparison
    network
    neuron
    training
    _native reference datasets reporting
    checks
    arrays history errors limits files
""".strip().splitlines()


def imports_of(path):
    """Dotted names, each ending in what is imported; the package's own start with "tinynn"."""
    home = path.relative_to(PACKAGE.parent).parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = [*home[: -node.level], *filter(None, [node.module])]
            yield from (".".join([*start, alias.name]) for alias in node.names)


IMPORTS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): set(imports_of(path))
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def test_each_module_imports_only_from_lower_layers():
    depth = {name: number for number, line in enumerate(LAYERS) for name in line.split()}
    depth["__version__"] = len(LAYERS)
    pairs = {
        (module.split(".")[1], name.split(".")[1])
        for module, names in IMPORTS.items()
        for name in names
        if name.startswith("tinynn.")
    }
    assert ("network", "_native") in pairs
    assert not {(user, used) for user, used in pairs if user != used and depth[user] >= depth[used]}


def test_no_modules_import_each_other_in_a_circle():
    graph = {
        module: {part for name in names for part in (name, name.rpartition(".")[0])}
        for module, names in IMPORTS.items()
    }
    order = list(TopologicalSorter(graph).static_order())  # raises on a circle
    assert order.index("tinynn.checks") < order.index("tinynn.network")


def test_no_two_classes_share_a_name():
    """But for the reference, which mirrors the engine on purpose."""
    paths = (path for path in PACKAGE.rglob("*.py") if path.parent.name != "reference")
    texts = (path.read_text(encoding="utf-8") for path in paths)
    names = Counter(name for text in texts for name in re.findall(r"(?m)^class _?(\w+)", text))
    assert names["Network"] == 1
    assert not [name for name, count in names.items() if count > 1]


def test_only_native_touches_the_compiled_module():
    compiled = ("tinynn._native._core", "tinynn._native.library", "cffi")
    users = {
        module.split(".")[1]
        for module, names in IMPORTS.items()
        if any(name.startswith(compiled) or name.endswith((".ffi", ".lib")) for name in names)
    }
    assert users == {"_native"}


def test_the_reference_uses_the_standard_library_alone():
    plain = ("tinynn.reference", "tinynn.errors", "tinynn.history")
    names = set().union(*(IMPORTS[module] for module in IMPORTS if module.startswith(plain)))
    outside = {name.partition(".")[0] for name in names if not name.startswith(plain)}
    assert "math" in outside
    assert outside <= sys.stdlib_module_names


def test_every_public_name_is_offered_for_completion_and_loads():
    assert {"Classifier", "plot", "save"} <= set(dir(tn))
    assert [getattr(tn, name).__name__.rpartition(".")[2] for name in tn.__all__] == tn.__all__


def test_the_c_folders_include_one_way():
    order, source = ["network", "kernels", "platform"], Path(__file__).parents[1] / "csrc"
    pairs = {
        (folder, used)
        for folder in order
        for path in (source / folder).rglob("*.[ch]")
        for used in re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8"))
    }
    assert ("network", "kernels") in pairs
    assert not {(user, used) for user, used in pairs if order.index(user) > order.index(used)}
