"""A pytest plugin that finds out whether tests notice when the code that they run is broken.

On the base's code it only says which failures are real. Otherwise it runs each test that it is
asked about alone, in forks, so that nothing broken outlives one trial.
"""

from __future__ import annotations

import ast
import builtins
import dis
import gc
import importlib
import inspect
import json
import os
import re
import signal
import sys
import tempfile
import textwrap
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

HERE = Path(__file__).parent
REQUEST = json.loads((HERE / "request.json").read_bytes())
TREE = os.environ.get("PLANLOOM_TREE", "")
WANTED = set(REQUEST["tests"])
CODE, TEST_CODE = ({os.path.join(TREE, it) for it in REQUEST[key]} for key in ("code", "test_code"))

ASSERTING = re.compile("assert|raises|warns|fail", re.IGNORECASE)
MAX_BROKEN_ALONE = 8

# What a broken function returns.
answer: object = None


class StandIn:
    """Puts up with any use, and answers every question with the same yes or no.

    So a test that only handles it survives, and an assertion about it fails for one of the two.
    """

    def __init__(self, truth: bool) -> None:
        self.__truth = truth

    def __getattr__(self, name: str) -> StandIn:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __bool__(self) -> bool:
        return self.__truth

    def __iter__(self) -> Iterator[StandIn]:
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if dis.opname[operation] == "UNPACK_SEQUENCE" else bool(self)))

    def __await__(self) -> Generator[None, None, StandIn]:
        yield from ()
        return self


ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor"
for names, method in {
    f"{ARITHMETIC} r{ARITHMETIC.replace(' ', ' r')}": lambda self, *_: self,
    "call getitem setitem delitem enter aenter next neg abs round": lambda self, *_, **__: self,
    "eq lt le gt ge contains": lambda self, _: bool(self),
    "ne": lambda self, _: not self,
    "len int index hash": lambda self: int(bool(self)),
    "float": lambda self: float(bool(self)),
    "exit": lambda *_: False,
    "aexit": lambda *_: StandIn(False),
}.items():
    for name in names.split():
        setattr(StandIn, f"__{name}__", method)


def key(code: CodeType) -> str:
    return f"{code.co_filename}:{code.co_firstlineno}:{code.co_name}"


def empty_body(code: CodeType) -> CodeType:
    """Code that can take the place of `code`, and only gives the answer."""
    cells = "".join(f"cell{number}, " for number in range(len(code.co_freevars)))
    is_async = code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    yields = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)
    value = "None" if code.co_name == "__init__" else f"__import__({__name__!r}).answer"
    source = f"""def enclose({cells}):
        {"async " if is_async else ""}def broken(*_, **__):
            [{cells}] if False else None
            {"yield" if yields else "return"} {value}
        return broken"""
    scope: dict[str, Any] = {}
    exec(source, scope)  # noqa: S102
    body: CodeType = scope["enclose"](*code.co_freevars).__code__
    return body


@dataclass
class Trial:
    """One run of one test: what is broken for it, and then what came of it."""

    # The module of each function to break, by its key.
    broken: dict[str, str] = field(default_factory=dict)
    breaks_setup: bool = False
    # "passed", "asserted" or "crashed" in the test itself, or else "void".
    end: str = "void"
    asserts: bool = False
    calls: dict[str, dict[str, str]] = field(default_factory=lambda: {"setup": {}, "call": {}})

    @contextmanager
    def phase(self, when: str, item: pytest.Item) -> Iterator[None]:
        if not self.broken:
            with self.watching(when, item):
                yield
        elif when == "call" or self.breaks_setup:
            with self.breaking():
                yield
        else:
            yield

    @contextmanager
    def watching(self, when: str, item: pytest.Item) -> Iterator[None]:
        own = getattr(getattr(item, "module", None), "__file__", None)
        seen: dict[CodeType, str] = {}

        def note(frame: FrameType, event: str, _: object) -> None:
            file = frame.f_code.co_filename
            if event == "call" and (file in CODE or file in TEST_CODE):
                seen[frame.f_code] = frame.f_globals.get("__name__", "")

        threading.setprofile(note)
        sys.setprofile(note)
        yield
        sys.setprofile(None)
        for code, module in list(seen.items()):
            if code.co_filename in TEST_CODE or code.co_filename == own:
                words = [*code.co_names, *(step.opname for step in dis.get_instructions(code))]
                self.asserts |= when == "call" and any(map(ASSERTING.search, words))
            elif code.co_flags & inspect.CO_OPTIMIZED:
                self.calls[when][key(code)] = module

    @contextmanager
    def breaking(self) -> Iterator[None]:
        # The test may import these itself, which would be too late.
        for module in set(self.broken.values()):
            with suppress(ImportError, ValueError):
                importlib.import_module(module)
        functions = (it for it in gc.get_objects() if type(it) is FunctionType)
        bodies = {it: it.__code__ for it in functions if key(it.__code__) in self.broken}
        for function, body in bodies.items():
            function.__code__ = empty_body(body)
        yield
        for function, body in bodies.items():
            function.__code__ = body
        if not bodies:
            os._exit(0)

    def run(self, item: pytest.Item, value: object = None, seconds: int = 0) -> Trial:
        """What came of it, in a fork whose broken functions return `value`."""
        global answer, trial
        with tempfile.TemporaryFile("w+") as result:
            if (child := os.fork()) == 0:
                try:
                    answer, trial = value, self
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(seconds)
                    reports = runtestprotocol(item, log=False, nextitem=None)
                    if self.end == "void" and all(report.passed for report in reports):
                        self.end = "passed"
                    json.dump(vars(self), result)
                    result.flush()
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            result.seek(0)
            return Trial(**json.loads(result.read() or "{}"))


# The trial that this process is a fork for.
trial: Trial | None = None


def is_tautology(claim: ast.expr) -> bool:
    return (
        isinstance(claim, ast.Compare)
        and all(isinstance(operator, ast.Eq) for operator in claim.ops)
        and all(ast.dump(side) == ast.dump(claim.left) for side in claim.comparators)
    )


def is_idle(item: pytest.Item) -> bool:
    """Whether the test only compares things with themselves, or cannot reach the project at all."""
    try:
        source = textwrap.dedent(inspect.getsource(item.function))  # type: ignore[attr-defined]
        body = ast.parse(source).body[0].body  # type: ignore[attr-defined]
    except (AttributeError, OSError, SyntaxError, TypeError):
        return False
    nodes = [node for statement in body for node in ast.walk(statement)]
    claims = [node.test for node in nodes if isinstance(node, ast.Assert)]
    calls = " ".join(ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    if claims and all(map(is_tautology, claims)) and not ASSERTING.search(calls):
        return True
    names = [node for node in nodes if isinstance(node, ast.Name)]
    known = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    known |= set(dir(builtins)) - {"open", "exec", "eval", "__import__"}
    imports = any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in nodes)
    return not imports and all(name.id in known for name in names)


def judge(item: pytest.Item) -> str:
    started = time.monotonic()
    sound = Trial().run(item)
    seconds = 5 + int(5 * (time.monotonic() - started))
    if sound.end != "passed":
        return "not_alone"
    everything = {**sound.calls["setup"], **sound.calls["call"]}
    if is_idle(item):
        return "hollow"
    if not everything:
        return "calls_nothing"
    # Objects stay whole at first: without its constructor, one trips even a hollow test.
    plain = {name: it for name, it in sound.calls["call"].items() if not name.endswith("__")}
    groups = [Trial(plain)] if plain else []
    groups += [Trial(everything, breaks_setup=True)] if everything != plain else []
    trials = [(it, value) for it in groups for value in (StandIn(False), StandIn(True), None)]
    if sound.asserts and len(plain) > 1:
        # One function may undo another, so that breaking both shows nothing.
        alone = list(plain.items())[:MAX_BROKEN_ALONE]
        trials += [(Trial(dict([function])), StandIn(False)) for function in alone]
    survived = False
    for broken, value in trials:
        end = broken.run(item, value, seconds).end
        # A missing effect often raises on the way to the assertion. So does any use of None.
        if end == "asserted" or (end == "crashed" and sound.asserts and value is not None):
            return "real" if Trial().run(item, seconds=seconds).end == "passed" else "not_alone"
        survived |= end == "passed"
    return "hollow" if survived else "only_crashes"


def name_of(item: pytest.Item) -> str:
    """What the gate calls the test: its recorder puts the package's folder first."""
    plugins = item.config.pluginmanager.get_plugins()
    recorders = (it for it in plugins if type(it).__module__ == "planloom_pytest")
    return "".join(it.prefix for it in recorders) + item.nodeid


def record(item: pytest.Item, finding: str) -> None:
    with open(HERE / "findings.jsonl", "a", encoding="utf-8") as findings:
        findings.write(json.dumps([name_of(item), finding]) + "\n")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    early_config.known_args_namespace.no_cov = True
    yield


def pytest_configure(config: pytest.Config) -> None:
    if is_outermost:
        config.option.continue_on_collection_errors, config.option.maxfail = True, 0


# A session that a test starts is none of the plugin's business.
is_outermost = "PYTEST_CURRENT_TEST" not in os.environ or "PLANLOOM_PYTEST" in os.environ


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> bool | None:
    if REQUEST["on_base"] or trial or not is_outermost:
        return None
    if name_of(item) in WANTED:
        record(item, judge(item))
    return True


def during(when: str, item: pytest.Item) -> Generator[None, Any, None]:
    with trial.phase(when, item) if trial else nullcontext():
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, None]:
    yield from during("setup", item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    yield from during("call", item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    if not (yield).get_result().failed:
        return
    error = call.excinfo.value if call.excinfo and call.when == "call" else None
    # pytest's own `Failed` and a doctest's failure are no `AssertionError`.
    asserted = isinstance(error, AssertionError) or "Fail" in type(error).__name__
    if trial and error is not None:
        trial.end = "asserted" if asserted else "crashed"
    elif REQUEST["on_base"] and name_of(item) in WANTED:
        # Even a test that asserts nothing fails where the base crashes.
        record(item, "real" if asserted else "no_proof")
