"""The `planloom` command, timed from its launch to its exit."""

import json
import os
import time
import uuid
from collections.abc import Iterator
from functools import partial

from engines import drive
from race import TARGET, Bench, Failed, Reading, row, run

PLANLOOM = TARGET / "release/planloom"


class Project:
    """A new repository of this many files, which none of the user's own settings reach."""

    def __init__(self, bench: Bench, files: int) -> None:
        self.root, self.home = bench.folder(), bench.folder()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        for number in range(files):
            file = self.root / f"src/{number // 2000}/{number // 100}/{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"This is file {number}.\n" * 20)
        self.shell(
            "git init; git config user.name Bench; git config user.email bench@localhost;"
            "git config gc.auto 0; git add -A; git commit -m Start; git gc"
        )
        bench.settings.add(self.run("git", "version").strip())

    def run(self, *command: object) -> str:
        return run(*command, cwd=self.root, env=self.env)

    def time(self, *command: object) -> Reading:
        start = time.perf_counter()
        self.run(*command)
        return {"seconds": time.perf_counter() - start}

    def shell(self, script: str) -> Reading:
        return self.time("sh", "-ec", script)

    def plan(self, commands: list[str], *flags: str, after: str = "") -> Reading:
        """Takes a step for each command through Apply, and checks that each landed a commit."""
        plan = self.home / "plan.md"
        plan.write_text("".join(f"- [ ] Write\n  shell: `{it}`\n{after}" for it in commands))
        base = self.run("git", "rev-parse", "HEAD").strip()
        reading = self.time(PLANLOOM, "run", plan, "--apply", *flags)
        if int(self.run("git", "rev-list", "--count", f"{base}..")) != len(commands):
            raise Failed("some steps of the plan landed no commit")
        return reading


def writes(count: int, before: str = "") -> list[str]:
    """Commands that each change one file, to what it has never held."""
    return [f"{before}echo {uuid.uuid4()} > src/0/0/{number}.txt" for number in range(count)]


def compared(work: str, medians: dict[str, Reading]) -> str:
    """The first contender against the second."""
    (_, own), (name, other) = ((name, it["seconds"]) for name, it in medians.items())
    unit, scale, digits = ("s", 1, 2) if other > 0.5 else ("ms", 1000, 1)
    mine, theirs = (f"{it * scale:.{digits}f} {unit}" for it in [own, other])
    return row(work, mine, f"{name}: {theirs}", own / other)


def large_store(bench: Bench) -> Iterator[str]:
    project, calls = Project(bench, files=1), {}
    for name, plans in [("planloom", 100_000), ("on a store of ten", 10)]:
        store = bench.folder() / "plans.db"
        drive(bench, "planloom", (plans, 10, 64), str(store))
        command = [PLANLOOM, "--store", store]
        newest = json.loads(project.run(*command, "list", "--limit=1", "--json"))["plans"][0]
        # By the last eight digits, as `list` shows it, so that the store has to search.
        calls[name] = {
            "`status`": partial(project.time, *command, "status", newest["id"][-8:]),
            "a page of `list`": partial(project.time, *command, "list", "--limit=10"),
        }
    for what in calls["planloom"]:
        medians = bench.race({name: it[what] for name, it in calls.items()}, laps=5)
        yield compared(f"{what}, with 100,000 plans stored", medians)


def large_repository(bench: Bench) -> Iterator[str]:
    own, other = Project(bench, files=20_000), Project(bench, files=20_000)
    own.plan(writes(2))  # Warms the pool.

    def loop() -> Reading:
        return other.shell(
            "\n".join(f"{it}; git add -A && git commit -m Write" for it in writes(50))
        )

    medians = bench.race({"planloom": lambda: own.plan(writes(50)), "a shell loop": loop}, laps=3)
    yield compared("50 one-file steps on 20,000 files, through Apply", medians)


def parallel_steps(bench: Bench) -> Iterator[str]:
    project = Project(bench, files=100)

    def steps(count: int) -> Reading:
        return project.plan(writes(count, "sleep 1; "), "--jobs=8", after="  after: none\n")

    steps(8)  # Warms the pool.
    medians = bench.race({"planloom": partial(steps, 8), "one step": partial(steps, 1)}, laps=3)
    yield compared("8 one-second steps with `--jobs 8`, through Apply", medians)
