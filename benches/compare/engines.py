"""Chains of steps that do nothing, on planloom's library and on other durable engines."""

import json
import os
import platform
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from race import DUROXIDE, FASTEST, PEERS, RESTATE, TARGET, VENV, Bench, Reading, row, run

CPU = "arm64" if platform.machine() == "aarch64" else "x64"
RESTATE_SERVER = RESTATE / f"node_modules/@restatedev/restate-server-linux-{CPU}/bin/restate-server"
# Restate's server asks for a newer release when it starts, so it gets loopback and no other network.
WITH_LOOPBACK_ALONE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]

TWO_CALLS = "planloom, by `create` and `run`"
DRIVERS: dict[str, Sequence[object]] = {
    "planloom": [TARGET / "release/examples/throughput"],
    TWO_CALLS: [TARGET / "release/examples/throughput", "--two-calls"],
    "memable": [FASTEST / "release/examples/memable"],
    "Restate": [*WITH_LOOPBACK_ALONE, FASTEST / "release/examples/restate"],
    "the dbos crate": [FASTEST / "release/examples/dbos"],
    "LangGraph": [VENV / "bin/python", PEERS / "langgraph_chains.py"],
    "DBOS": [VENV / "bin/python", PEERS / "dbos_chains.py"],
    "duroxide": [DUROXIDE / "release/examples/chains"],
    "bare SQLite": [sys.executable, PEERS / "bare_sqlite.py"],
}
FASTEST_ENGINES = ["memable", "Restate"]
OTHER_ENGINES = ["LangGraph", "DBOS", "duroxide"]

# Plans, the steps of each, and how many plans run at once.
Workload = tuple[int, int, int]
SERIAL = (200, 10, 1)
CONCURRENT = (640, 10, 64)
LONG = (1, 1000, 1)
WORK = {
    SERIAL: "200 plans of 10 steps, one at a time",
    CONCURRENT: "640 plans of 10 steps, 64 at once",
    LONG: "one plan of 1,000 steps",
}


def drive(bench: Bench, name: str, workload: Workload, db: str = "") -> Reading:
    plans, steps, at_once = workload
    flags = [f"--plans={plans}", f"--steps={steps}", f"--concurrency={at_once}"]
    # duroxide would log each wait for a lock.
    env = {**os.environ, "RUST_LOG": "off", "RESTATE_SERVER": str(RESTATE_SERVER)}
    # Restate's files are large, and would fill the disk over many rounds.
    with TemporaryDirectory(dir=bench.scratch) as folder:
        output = run(*DRIVERS[name], *flags, "--db", db or f"{folder}/plans.db", env=env)
    line = json.loads(output.splitlines()[-1])
    if failed := line.get("failed_plans"):
        bench.settings.add(f"{name} failed {failed} of {plans} plans; the steps it stored count")
    bench.settings.add(f"{name} {line['version']}: `{line['sync']}`")
    kept = ["steps_per_s", "peak_rss_mb", "first_100_s", "last_100_s"]
    return {key: line[key] for key in kept if key in line}


def race(bench: Bench, names: list[str], workload: Workload, laps: int = 1) -> dict[str, Reading]:
    return bench.race({name: partial(drive, bench, name, workload) for name in names}, laps)


def beside(
    work: str, medians: dict[str, Reading], others: list[str], own_name: str = "planloom"
) -> str:
    """planloom against the fastest of `others`."""
    rates = {name: medians[name]["steps_per_s"] for name in others}
    own = medians[own_name]["steps_per_s"]
    listed = ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items())
    return row(work, f"{own:,.0f} steps/s", listed, own / max(rates.values()))


def peak_memory(medians: dict[str, Reading], others: list[str]) -> str:
    peak = {name: it["peak_rss_mb"] for name, it in medians.items()}
    listed = ", ".join(f"{name} {peak[name]:.0f}" for name in others)
    return row("its peak memory", f"{peak['planloom']:.0f} MB", listed, None)


def serial(bench: Bench) -> Iterator[str]:
    names = ["bare SQLite", "planloom", TWO_CALLS, *FASTEST_ENGINES]
    medians = race(bench, names, SERIAL, laps=3)
    yield beside(WORK[SERIAL], medians, FASTEST_ENGINES)
    yield beside("the same, by `create` and `run`", medians, FASTEST_ENGINES, own_name=TWO_CALLS)
    yield beside("the same, beside one-row commits", medians, ["bare SQLite"])


def concurrent(bench: Bench) -> Iterator[str]:
    medians = race(bench, ["planloom", *FASTEST_ENGINES], CONCURRENT, laps=3)
    yield beside(WORK[CONCURRENT], medians, FASTEST_ENGINES)
    yield peak_memory(medians, FASTEST_ENGINES)


def long(bench: Bench) -> Iterator[str]:
    medians = race(bench, ["planloom", *FASTEST_ENGINES], LONG, laps=3)
    yield beside(WORK[LONG], medians, FASTEST_ENGINES)


def other_engines(bench: Bench) -> Iterator[str]:
    for workload, work in WORK.items():
        medians = race(bench, ["planloom", *OTHER_ENGINES], workload)
        yield beside(work, medians, OTHER_ENGINES)
        if workload == CONCURRENT:
            yield peak_memory(medians, OTHER_ENGINES)
    yield on_postgres(bench, CONCURRENT, "DBOS", laps=1)


@contextmanager
def new_database(server: str) -> Iterator[str]:
    name = f"bench_{uuid.uuid4().hex}"
    run("psql", server, "-c", f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=name).geturl()
    finally:
        run("psql", server, "-c", f"DROP DATABASE {name}")


def on_postgres(bench: Bench, workload: Workload, peer: str, laps: int) -> str:
    work = f"{WORK[workload]}, on Postgres"
    server = bench.postgres
    if not server:
        return row(work, "not measured", "it needs `--postgres URL`", None)

    def on_server(name: str) -> Reading:
        with new_database(server) as db:
            return drive(bench, name, workload, db)

    bench.settings.add("Postgres " + run("psql", server, "-Atc", "SHOW server_version").strip())
    medians = bench.race({name: partial(on_server, name) for name in ["planloom", peer]}, laps)
    return beside(work, medians, [peer])


def postgres(bench: Bench) -> Iterator[str]:
    for workload in [SERIAL, CONCURRENT]:
        yield on_postgres(bench, workload, "the dbos crate", laps=3)


def scale(bench: Bench) -> Iterator[str]:
    for work, few, many in [
        ("2,000 plans, one at a time", SERIAL, (2000, 10, 1)),
        ("6,400 plans, 64 at once", CONCURRENT, (6400, 10, 64)),
        ("one plan of 10,000 steps", LONG, (1, 10_000, 1)),
    ]:
        sizes = {"a tenth of it": few, "planloom": many}
        runs = {name: partial(drive, bench, "planloom", size) for name, size in sizes.items()}
        medians = bench.race(runs)
        yield beside(work, medians, ["a tenth of it"])
    first, last = (100 / medians["planloom"][it] for it in ["first_100_s", "last_100_s"])
    theirs = f"its first 100: {first:,.0f}"
    yield row("its last 100 steps", f"{last:,.0f} steps/s", theirs, last / first)
