"""Makes Python import a worktree's code, not an installed copy of it.

An install of the project leads to the user's checkout or to a copy, where the change has not landed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

STANDARD = os.path.dirname(os.__file__)


def find_after(
    own: object, name: str, path: Sequence[str] | None, target: ModuleType | None
) -> ModuleSpec | None:
    """What the finders that come after `own` would import."""
    is_later = False
    for finder in list(sys.meta_path):
        if is_later and hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
        is_later = is_later or finder is own
    return None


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
        spec = find_after(self, name, path, target)
        return spec and (self.twin(spec) or spec)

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


def prefer(tree: str) -> None:
    if not any(isinstance(finder, PreferTree) for finder in sys.meta_path):
        sys.meta_path.insert(0, PreferTree(tree))


def start_overlay(tree: str) -> None:
    """Runs as an overlay's Python starts, whatever the command has done to `PYTHONPATH`."""
    # Bytecode would be written among the user's own packages.
    sys.dont_write_bytecode = True
    prefer(tree)
    hooks = os.environ.get("PLANLOOM_PYTHON_HOOKS")
    if hooks:
        sys.path.extend(folder for folder in hooks.split(os.pathsep) if folder not in sys.path)
        __import__("planloom_hooks")
