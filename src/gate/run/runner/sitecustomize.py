"""Loads the hooks of planloom's gate, as Python starts."""

import os
import sys
from importlib.machinery import PathFinder


def run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    others = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_the_hidden_sitecustomize()
if "PLANLOOM_TREE" in os.environ:
    __import__("planloom_hooks")
