"""What the Python drivers share. Each takes the flags of examples/throughput.rs, and prints its line."""

import argparse
import json
import re
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Workload:
    plans: int
    steps: int
    concurrency: int
    db: str

    @classmethod
    def from_flags(cls) -> "Workload":
        flags = argparse.ArgumentParser()
        for name, default in [("plans", 200), ("steps", 10), ("concurrency", 1)]:
            flags.add_argument(f"--{name}", type=int, default=default)
        flags.add_argument("--db", required=True, help="a new file or database")
        return cls(**vars(flags.parse_args()))

    @property
    def total(self) -> int:
        return self.plans * self.steps

    def time(self, run_plan: Callable[[int], int]) -> float:
        """The seconds that all the plans take. `run_plan` returns how many steps it ran."""
        start = time.perf_counter()
        with ThreadPoolExecutor(self.concurrency) as lanes:
            ran = sum(lanes.map(run_plan, range(self.plans)))
        seconds = time.perf_counter() - start
        self.check("ran", ran)
        return seconds

    def check(self, verb: str, steps: int) -> None:
        if steps != self.total:
            raise SystemExit(f"it {verb} {steps} of {self.total} steps")

    def report(self, version: str, sync: str, seconds: float, stored: int) -> None:
        self.check("stored", stored)
        peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        line = {
            "version": version,
            "sync": sync,
            "steps_per_s": self.total / seconds,
            "peak_rss_mb": int(peak_kb[0]) / 1024,
        }
        print(json.dumps(line))


def sqlite_sync(db: sqlite3.Connection) -> str:
    """The durability that this very connection has."""
    (journal,) = db.execute("PRAGMA journal_mode").fetchone()
    (level,) = db.execute("PRAGMA synchronous").fetchone()
    level = ["OFF", "NORMAL", "FULL", "EXTRA"][level]
    return f"journal_mode={journal} synchronous={level}"
