"""What every Python process does in a run of planloom's gate. Importing it puts the hooks in place."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

import planloom_tree

TREE = os.environ["PLANLOOM_TREE"]
CHECKOUT = os.environ["PLANLOOM_CHECKOUT"]
LOADED = os.path.join(os.environ["PLANLOOM_REPORTS"], "loaded")
SCRIPT = os.path.abspath(sys.argv[0]) if getattr(sys, "argv", None) else ""

# These start the tests in an environment of their own, with few of the variables.
LAUNCHERS = ("tox", "nox", "hatch")


class ImportWatcher:
    """Hooks into a module when it is imported, so that no process pays for one that it never uses."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in LAUNCHERS and "PLANLOOM_PYTEST" in os.environ:
            pass_variables_on()
        if name != "unittest.runner":
            return None
        spec = planloom_tree.find_after(self, name, path, target)
        if spec is not None and spec.loader is not None:
            run_module = spec.loader.exec_module

            def run_and_hook(module: ModuleType) -> None:
                run_module(module)
                __import__("planloom_unittest").watch(module.TextTestRunner)

            spec.loader.exec_module = run_and_hook  # type: ignore[method-assign]
        return spec


def pass_variables_on() -> None:
    """Gives every process that this one starts the variables that load these hooks."""
    import subprocess

    own = {name: value for name, value in os.environ.items() if name.startswith("PLANLOOM_")}
    start = subprocess.Popen.__init__

    def start_with_hooks(*args: object, **options: object) -> None:
        given = options.get("env")
        if hasattr(given, "keys"):
            variables = {**given, **own}  # type: ignore[dict-item]
            folders = [own["PLANLOOM_PYTHON_HOOKS"], variables.get("PYTHONPATH")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
            options["env"] = variables
        start(*args, **options)  # type: ignore[call-overload]

    subprocess.Popen.__init__ = start_with_hooks  # type: ignore[method-assign]


def record_loaded_files() -> None:
    files = [SCRIPT]
    for module in list(sys.modules.values()):
        # A lazy module would be loaded by the usual way of asking.
        if type(module) is ModuleType:
            files.append(vars(module).get("__file__") or "")
    files = [os.path.realpath(file) for file in files if file and "-packages" not in file]
    lines = [f"{file}\n" for file in files if file.startswith((TREE, CHECKOUT))]
    try:
        with open(LOADED, "ab", buffering=0) as record:
            record.write(os.fsencode("".join(lines)))
    except OSError:
        pass  # The run is over, or a test has given up its rights.


planloom_tree.prefer(TREE)
sys.meta_path.insert(0, ImportWatcher())
atexit.register(record_loaded_files)
