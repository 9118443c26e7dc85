"""No engine at all: each step is one row of 100 bytes, in a commit of its own."""

import sqlite3

from chains import Workload, sqlite_sync

work = Workload.from_flags()
db = sqlite3.connect(work.db, isolation_level=None, check_same_thread=False)
db.executescript(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE results (text)"
)


def run_plan(_: int) -> int:
    insert = "INSERT INTO results VALUES (?)"
    return sum(db.execute(insert, ["r" * 100]).rowcount for _ in range(work.steps))


seconds = work.time(run_plan)
(stored,) = db.execute("SELECT count(*) FROM results").fetchone()
work.report(sqlite3.sqlite_version, sqlite_sync(db), seconds, stored)
