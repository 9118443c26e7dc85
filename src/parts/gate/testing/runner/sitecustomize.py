"""Makes Python import the tree that planloom's gate is testing, not an installed copy of it.

An editable install points at the user's checkout, where the change has not landed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

HERE = os.path.dirname(__file__)
STANDARD = os.path.dirname(os.__file__)


class PreferTree:
    """Takes a module from the tree when the one that would be imported has a twin there."""

    def __init__(self, tree: str) -> None:
        self.tree = tree

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # A submodule follows its package, unless that is a namespace, whose path is no list.
        if isinstance(path, list):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return self.twin(spec) or spec
        return None

    def twin(self, spec: ModuleSpec) -> ModuleSpec | None:
        """The same file in the tree: under the end of its present path, or under `src`."""
        if not spec.has_location or not spec.origin or spec.origin.startswith(self.tree + os.sep):
            return None
        parts = spec.origin.split(os.sep)
        depth = spec.name.count(".") + (2 if spec.submodule_search_locations else 1)
        home, module = parts[1:-depth], parts[-depth:]
        if os.path.join(os.sep, *home) == STANDARD:
            return None
        for folders in [*(home[start:] for start in range(len(home))), ["src"], []]:
            root = os.path.join(self.tree, *folders)
            is_package = os.path.isfile(os.path.join(root, "__init__.py"))
            if not is_package and os.path.isfile(os.path.join(root, *module)):
                parent = os.path.join(root, *spec.name.split(".")[:-1])
                return PathFinder.find_spec(spec.name, [parent])
        return None


def run_the_hidden_sitecustomize() -> None:
    others = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_the_hidden_sitecustomize()
if "PLANLOOM_TREE" in os.environ:
    sys.meta_path.insert(0, PreferTree(os.environ["PLANLOOM_TREE"]))
