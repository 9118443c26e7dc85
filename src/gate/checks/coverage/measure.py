"""A pytest plugin that measures the tree under test with coverage.py, and writes LCOV.

It reads none of the project's coverage settings, which could point at another tree.
"""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    if "PLANLOOM_TREE" in os.environ:
        measure(early_config, os.environ["PLANLOOM_TREE"])
    yield


def measure(config: pytest.Config, tree: str) -> None:
    try:
        import coverage
    except ImportError:
        (HERE / "missing").touch()
        return
    # Only the latest measurement sees anything: `coverage run` came before, and pytest-cov is next.
    config.known_args_namespace.no_cov = True
    # It stays empty, and so unreadable, if the session dies.
    report = HERE / f"{os.getpid()}-{time.time_ns()}.info"
    report.touch()
    measurement = coverage.Coverage(data_file=None, config_file=False, source=[tree])

    def write() -> None:
        measurement.stop()
        records = ["TN:"]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = measurement.get_data()
            for path in filter(data.lines, data.measured_files()):
                try:
                    _, statements, _, missed, _ = measurement.analysis2(path)
                except coverage.CoverageException:
                    continue  # A template, or a file that a test made and removed.
                covered = set(statements).difference(missed)
                records += [f"SF:{path}", *(f"DA:{line},1" for line in covered), "end_of_record"]
        report.write_bytes(os.fsencode("\n".join(records)))

    config.add_cleanup(write)
    measurement.start()
