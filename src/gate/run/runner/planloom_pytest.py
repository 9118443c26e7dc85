"""A pytest plugin that records each session for planloom's gate."""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from typing import Any

import pytest
from planloom_records import Records

FALLBACK = "--junitxml=$PLANLOOM_REPORTS/pytest.xml"


class Recorder(Records):
    """Records one session."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.prefix = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # Every test has its turn, and is named from the top of the tree.
        config.option.maxfail = 0
        root = os.path.relpath(config.rootpath, os.environ.get("PLANLOOM_TREE"))
        if root.split(os.sep)[0] not in (".", ".."):
            self.prefix = f"{root}/"

    def pytest_sessionstart(self) -> None:
        self.record("started", "")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            cause = re.sub(r"^E +", "", report.longreprtext.strip().rpartition("\n")[2])
            self.record("unimportable", f"{report.nodeid}: {cause:.300}")
        elif report.skipped:
            self.record("ended", [self.prefix + report.nodeid, "skipped"])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not session.config.option.collectonly:
            self.record("selected", len(session.items))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.record("started", nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.record("ended", [self.prefix + report.nodeid, report.outcome])
        if hasattr(report, "wasxfail"):
            self.record("inverted", self.prefix + report.nodeid)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.record("interrupted", f"{excinfo.typename}: {excinfo.value!s:.300}")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.record("finished", int(session.exitstatus))


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # Each worker of pytest-xdist reads `-x` for itself.
    if hasattr(config, "workerinput"):
        config.option.maxfail = 0


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, Any, None]:
    args[:] = [arg for arg in args if arg != FALLBACK]
    # Until this session ends, any other is a test's own or a worker's, and is not recorded.
    folder = os.environ.pop("PLANLOOM_PYTEST", None)
    if folder is None:
        yield
        return
    options = os.environ.get("PYTEST_ADDOPTS", "")
    os.environ["PYTEST_ADDOPTS"] = options.replace(FALLBACK, "")
    early_config.add_cleanup(
        lambda: os.environ.update(PLANLOOM_PYTEST=folder, PYTEST_ADDOPTS=options)
    )
    recorder = Recorder(folder)
    early_config.pluginmanager.register(recorder)
    failure = (yield).excinfo
    if failure and failure[0].__name__ == "ConftestImportFailure":
        recorder.record("unimportable", f"{failure[1]!s:.300}")
