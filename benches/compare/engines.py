"""Chains of steps that do nothing, on planloom's library and on other durable engines."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from race import DUROXIDE, PEERS, TARGET, VENV, Bench, Reading, at_least, row, run

DRIVERS = {
    "planloom": [TARGET / "release/examples/throughput"],
    "LangGraph": [VENV / "bin/python", PEERS / "langgraph_chains.py"],
    "DBOS": [VENV / "bin/python", PEERS / "dbos_chains.py"],
    "duroxide": [DUROXIDE / "release/examples/chains"],
    "bare SQLite": [VENV / "bin/python", PEERS / "bare_sqlite.py"],
}
ENGINES = ["LangGraph", "DBOS", "duroxide"]

# Plans, the steps of each, and how many plans run at once.
Workload = tuple[int, int, int]
SERIAL, CONCURRENT, LONG = (200, 10, 1), (640, 10, 64), (1, 1000, 1)


def drive(bench: Bench, name: str, workload: Workload, db: str = "") -> Reading:
    plans, steps, at_once = workload
    flags = [f"--plans={plans}", f"--steps={steps}", f"--concurrency={at_once}"]
    quiet = {**os.environ, "RUST_LOG": "off"}  # duroxide would log each wait for a lock.
    output = run(*DRIVERS[name], *flags, "--db", db or bench.folder() / "plans.db", env=quiet)
    line = json.loads(output.splitlines()[-1])
    if failed := line.get("failed_plans"):
        bench.settings.add(f"{name} failed {failed} of {plans} plans; the steps it stored count")
    bench.settings.add(f"{name} {line['version']}: `{line['sync']}`")
    kept = ["steps_per_s", "peak_rss_mb", "first_100_s", "last_100_s"]
    return {key: line[key] for key in kept if key in line}


def race(bench: Bench, names: list[str], workload: Workload) -> dict[str, Reading]:
    return bench.race({name: partial(drive, bench, name, workload) for name in names})


def beside(work: str, medians: dict[str, Reading], others: list[str], target: float) -> str:
    """planloom against the fastest of `others`."""
    rates = {name: medians[name]["steps_per_s"] for name in others}
    own, theirs = medians["planloom"]["steps_per_s"], rates.items()
    listed = ", ".join(f"{name} {rate:,.0f}" for name, rate in theirs)
    return at_least(work, f"{own:,.0f} steps/s", listed, own / max(rates.values()), target)


def serial(bench: Bench) -> Iterator[str]:
    medians = race(bench, ["bare SQLite", "planloom", *ENGINES], SERIAL)
    yield beside("200 plans of 10 steps, one at a time", medians, ENGINES, 2.5)
    yield beside("the same, beside one-row commits", medians, ["bare SQLite"], 0.6)


def concurrent(bench: Bench) -> Iterator[str]:
    medians = race(bench, ["planloom", *ENGINES], CONCURRENT)
    yield beside("640 plans of 10 steps, 64 at once", medians, ENGINES, 40)
    peak = {name: it["peak_rss_mb"] for name, it in medians.items()}
    own, theirs = peak["planloom"], ", ".join(f"{it} {peak[it]:.0f}" for it in ENGINES)
    yield row("its peak memory", f"{own:.0f} MB", theirs, f"{own:.0f} MB", "≤ 40 MB", own <= 40)


def long(bench: Bench) -> Iterator[str]:
    medians = race(bench, ["planloom", *ENGINES], LONG)
    yield beside("one plan of 1,000 steps", medians, ENGINES, 2.5)


@contextmanager
def new_database(server: str) -> Iterator[str]:
    name = f"bench_{uuid.uuid4().hex}"
    run("psql", server, "-c", f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=name).geturl()
    finally:
        run("psql", server, "-c", f"DROP DATABASE {name} WITH (FORCE)")


def postgres(bench: Bench) -> Iterator[str]:
    work, server = "640 plans, 64 at once, on Postgres", bench.postgres
    if not server:
        yield row(work, "not measured", "it needs `--postgres URL`", "", "≥ 5×", False)
        return

    def on_server(name: str) -> Reading:
        with new_database(server) as db:
            return drive(bench, name, CONCURRENT, db)

    bench.settings.add("Postgres " + run("psql", server, "-Atc", "SHOW server_version").strip())
    medians = bench.race({name: partial(on_server, name) for name in ["planloom", "DBOS"]})
    yield beside(work, medians, ["DBOS"], 5)


def scale(bench: Bench) -> Iterator[str]:
    for work, few, many in [
        ("2,000 plans, one at a time", SERIAL, (2000, 10, 1)),
        ("6,400 plans, 64 at once", CONCURRENT, (6400, 10, 64)),
        ("one plan of 10,000 steps", LONG, (1, 10_000, 1)),
    ]:
        sizes = {"a tenth of it": few, "planloom": many}
        runs = {name: partial(drive, bench, "planloom", size) for name, size in sizes.items()}
        medians = bench.race(runs)
        yield beside(work, medians, ["a tenth of it"], 0.7)
    first, last = (100 / medians["planloom"][it] for it in ["first_100_s", "last_100_s"])
    own, theirs = f"{last:,.0f} steps/s", f"its first 100: {first:,.0f}"
    yield at_least("its last 100 steps", own, theirs, last / first, 1)
