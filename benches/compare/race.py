"""Measuring contenders in turn, and setting their medians side by side."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"
PEERS = ROOT / "benches/peers"
VENV = TARGET / "peers/venv"
DUROXIDE = TARGET / "peers/duroxide"
FASTEST = TARGET / "peers/fastest"
RESTATE = TARGET / "peers/restate"

Reading = dict[str, float]


class Failed(Exception):
    pass


def run(*command: object, cwd: Path = ROOT, env: Mapping[str, str] = os.environ) -> str:
    words = [str(word) for word in command]
    ended = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise Failed(f"{words[0]} exited with {ended.returncode}: {ended.stderr[-2000:]}")
    return ended.stdout


@dataclass
class Bench:
    scratch: Path
    rounds: int
    postgres: str | None
    # The versions and durability that the contenders report, and any plans that a peer failed.
    settings: set[str] = field(default_factory=set)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def race(
        self, contenders: Mapping[str, Callable[[], Reading]], laps: int = 1
    ) -> dict[str, Reading]:
        """The medians of each. Every other round runs backwards, so that drift favours nobody."""
        readings: dict[str, list[Reading]] = {name: [] for name in contenders}
        for turn in range(self.rounds * laps):
            for name in list(contenders)[:: -1 if turn % 2 else 1]:
                os.sync()
                readings[name].append(contenders[name]())
                print(name, readings[name][-1], file=sys.stderr)
        return {
            name: {key: median(it[key] for it in runs) for key in runs[0]}
            for name, runs in readings.items()
        }


def row(work: str, own: str, beside: str, ratio: float | None) -> str:
    result = "" if ratio is None else f"{ratio:.2f}×"
    return f"| {work} | {own} | {beside} | {result} |"
