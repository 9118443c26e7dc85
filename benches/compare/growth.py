"""How the cost of a git plan grows with its steps, and the memory that a large file takes."""

import os
import random
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

from commands import PLANLOOM, Project
from race import Bench, Failed, Reading, row

FEW = 12
MANY = 120
LARGE_FILE_MB = 200

# Gives the steps that the step with this number waits for. Both count from 1.
Shape = Callable[[int], list[int]]


def two_dependencies(number: int) -> list[int]:
    return random.Random(number).sample(range(1, number), min(2, number - 1))


def layers_of_four(number: int) -> list[int]:
    first_of_layer = number - (number - 1) % 4
    return list(range(max(1, first_of_layer - 4), first_of_layer))


def all_at_once(_: int) -> list[int]:
    return []


def measure(project: Project, *arguments: object) -> Reading:
    """The processor time and the peak memory of planloom, with every process that it has waited for."""
    words = [str(word) for word in [PLANLOOM, *arguments]]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(words, cwd=project.root, env=project.env, stdout=quiet, stderr=quiet)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failed(f"{' '.join(words)} exited with {process.returncode}")
    return {"cpu": used.ru_utime + used.ru_stime, "peak_mb": used.ru_maxrss / 1024}


def run_plan(bench: Bench, steps: int, shape: Shape, file: str) -> Reading:
    """Each step adds its number to `file`, in which `{}` stands for that number."""
    project = Project(bench, files=100)
    plan = project.home / "plan.md"
    with plan.open("w") as text:
        for number in range(1, steps + 1):
            after = ", ".join(str(it) for it in shape(number)) or "none"
            command = f"echo {number} >> {file.format(number)}"
            text.write(f"- [ ] Write {number}\n  after: {after}\n  shell: `{command}`\n")
    reading = measure(project, "run", plan, "--jobs=2", "--apply")
    if int(project.run("git", "rev-list", "--count", "HEAD")) != steps + 1:
        raise Failed("some steps of the plan landed no commit")
    return reading


def git_plans(bench: Bench) -> Iterator[str]:
    for work, shape, file in [
        ("with two dependencies each", two_dependencies, "{}.txt"),
        ("in layers of four", layers_of_four, "{}.txt"),
        ("that all conflict in one file", all_at_once, "shared.txt"),
    ]:
        runs = {str(steps): partial(run_plan, bench, steps, shape, file) for steps in [MANY, FEW]}
        many, few = (it["cpu"] for it in bench.race(runs).values())
        beside = f"{FEW} steps: {few:.2f} s"
        yield row(f"{MANY} steps {work}", f"{many:.2f} s of CPU", beside, many / few)


def large_file(bench: Bench) -> Iterator[str]:
    project = Project(bench, files=1)
    project.plan([f"head -c {LARGE_FILE_MB}M /dev/urandom > large.bin"], "--allow-file=large.bin")
    medians = bench.race({"planloom": partial(measure, project, "report", "last")})
    peak = medians["planloom"]["peak_mb"]
    yield row(f"`report`, with a binary file of {LARGE_FILE_MB} MB", f"{peak:.0f} MB", "", None)
