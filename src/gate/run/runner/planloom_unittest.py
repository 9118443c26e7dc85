"""Records each run of unittest for planloom's gate. Django's runner is built on the same one."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from planloom_records import Records

# Each method by which a result hears how a test ended.
ENDINGS = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch(runner_class: Any) -> None:
    run = runner_class.run

    def recorded_run(runner: Any, suite: Any) -> Any:
        # Until this session ends, any other is a test's own, and is not recorded.
        folder = os.environ.pop("PLANLOOM_PYTEST", None)
        if folder is None:
            return run(runner, suite)
        session = Session(folder)
        make_result = runner._makeResult
        runner._makeResult = lambda: session.listen_to(make_result())
        runner.failfast = False
        try:
            result = run(runner, suite)
        finally:
            runner._makeResult = make_result
            os.environ["PLANLOOM_PYTEST"] = folder
        if result.shouldStop:
            session.record("interrupted", "the run was stopped")
        session.record("finished", 0)
        return result

    runner_class.run = recorded_run


class Session(Records):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.tree = os.environ["PLANLOOM_TREE"]
        self.record("runner", "Unittest")

    def listen_to(self, result: Any) -> Any:
        def before(method: str, note: Callable[..., None]) -> None:
            own = getattr(result, method)

            def noted(test: Any, *details: Any) -> Any:
                note(method, test, *details)
                return own(test, *details)

            setattr(result, method, noted)

        before("startTest", lambda _, test: self.record("started", self.name(test)))
        before("addSubTest", self.note_subtest)
        for method in ENDINGS:
            before(method, self.note_ending)
        return result

    def note_subtest(self, _: str, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self.record("ended", [self.name(test), "failed"])

    def note_ending(self, method: str, test: Any, *details: Any) -> None:
        if type(test).__name__ == "_FailedTest":
            cause = str(details[0][1]).strip().rpartition("\n")[2]
            self.record("unimportable", f"{test._testMethodName}: {cause:.300}")
        else:
            self.record("ended", [self.name(test), ENDINGS[method]])

    def name(self, test: Any) -> str:
        """As pytest has it: `tests/test_a.py::Case::test_add`."""
        if type(test).__name__ == "_SubTest":
            test = test.test_case
        case = type(test)
        file = getattr(sys.modules.get(case.__module__), "__file__", None) or ""
        if not file.startswith(self.tree + os.sep):
            # A doctest, or a class or module that could not be set up.
            return str(test.id())
        return f"{file[len(self.tree) + 1 :]}::{case.__qualname__}::{test._testMethodName}"
