"""Tells planloom's gate what happens in a session of pytest or unittest, as it happens.

Each session writes a file of JSON lines, so one that dies still shows how far it got.
"""

from __future__ import annotations

import json
import os
import time


class Records:
    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, f"{time.time_ns()}-{os.getpid()}.jsonl")
        self.file: int | None = None
        # Tests may patch these.
        self.write, self.dumps = os.write, json.dumps

    def record(self, kind: str, value: object) -> None:
        if self.file is None:
            self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        self.write(self.file, self.dumps({kind: value}).encode() + b"\n")
