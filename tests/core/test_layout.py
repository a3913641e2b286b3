"""Rules of the code's layout that no linter checks."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ("shared", "services", "newsift", "tools", "benchmarks", "examples")


def modules():
    paths = [path for folder in SOURCE for path in (ROOT / folder).rglob("*.py")]
    assert len(paths) > 100
    return {str(path.relative_to(ROOT)): ast.parse(path.read_bytes()) for path in paths}


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for path, module in modules().items():
        for node in module.body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_every_module_says_what_it_is():
    assert [path for path, module in modules().items() if not ast.get_docstring(module)] == []
