"""DBOS: a plan is a workflow. `--db` is a SQLite file or a Postgres URL."""

import sqlite3
from contextlib import closing
from importlib.metadata import version
from typing import Any

from chains import Workload, sqlite_sync
from dbos import DBOS

work = Workload.from_flags()


@DBOS.step()
def step(done: int) -> int:
    return done + 1


@DBOS.workflow()
def run_plan(_: int) -> int:
    done = 0
    while done < work.steps:
        done = step(done)
    return done


def postgres_sync(db: Any) -> str:
    names = ["fsync", "synchronous_commit"]
    return " ".join(f"{it}={db.execute(f'SHOW {it}').fetchone()[0]}" for it in names)


on_postgres = "://" in work.db
if on_postgres:
    url = "postgresql://" + work.db.partition("://")[2]
else:
    url = f"sqlite:///{work.db}"
    # DBOS leaves the journal as it finds it, and is faster with this one.
    with closing(sqlite3.connect(work.db)) as new:
        new.execute("PRAGMA journal_mode = WAL")

dbos = DBOS(config={"name": "chains", "system_database_url": url, "log_level": "ERROR"})
DBOS.launch()
try:
    seconds = work.time(run_plan)
    with closing(dbos._sys_db.engine.raw_connection()) as pooled:
        own: Any = pooled.driver_connection
        table = "dbos.operation_outputs" if on_postgres else "operation_outputs"
        (stored,) = own.execute(f"SELECT count(*) FROM {table}").fetchone()
        sync = postgres_sync(own) if on_postgres else sqlite_sync(own)
    work.report(version("dbos"), sync, seconds, stored)
finally:
    DBOS.destroy()
