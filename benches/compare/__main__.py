"""Runs planloom beside its peers, in alternating rounds, and prints the table of medians."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import engines
import gate
import growth
from race import DUROXIDE, FASTEST, PEERS, RESTATE, ROOT, TARGET, VENV, Bench

ROWS = {
    "serial": engines.serial,
    "concurrent": engines.concurrent,
    "long": engines.long,
    "postgres": engines.postgres,
    "others": engines.other_engines,
    "scale": engines.scale,
    "store": commands.large_store,
    "git": commands.large_repository,
    "jobs": commands.parallel_steps,
    "growth": growth.git_plans,
    "report": growth.large_file,
    "gate": gate.rows,
}
WITH_FASTEST_PEERS = {"serial", "concurrent", "long", "postgres"}
RESTATE_PACKAGE = "@restatedev/restate-server@1.8.1"


def build(rows: set[str]) -> None:
    cargo = ["cargo", "build", "--locked", "--target-dir"]
    drivers = ["--release", "--examples", "--manifest-path"]
    builds = [
        [*cargo, str(TARGET), "--release", "--bin=planloom"],
        # As a host would build the library, and as the peers are built: for speed, not for size.
        [*cargo, str(TARGET), "--profile=bench", "--example=throughput"],
    ]
    if rows & WITH_FASTEST_PEERS:
        builds += [
            [*cargo, str(FASTEST), *drivers, f"{PEERS}/fastest/Cargo.toml"],
            ["npm", "install", "--prefix", str(RESTATE), "--ignore-scripts", RESTATE_PACKAGE],
        ]
    if "others" in rows:
        builds += [
            [*cargo, str(DUROXIDE), *drivers, f"{PEERS}/duroxide/Cargo.toml"],
            [sys.executable, "-m", "venv", str(VENV)],
            [f"{VENV}/bin/pip", "install", "--quiet", "-r", f"{PEERS}/requirements.txt"],
        ]
    for command in builds:
        subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)


def main() -> None:
    flags = argparse.ArgumentParser("python3 benches/compare", description=__doc__)
    flags.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    flags.add_argument("--rounds", type=int, default=3)
    flags.add_argument("--postgres", metavar="URL", help="of a role that may create databases")
    flags.add_argument("--no-build", action="store_true", help="use the programs as last built")
    given = flags.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        flags.error(f"there is no row {min(unknown)}")
    if given.rounds < 1:
        flags.error("--rounds must be at least 1")
    if not given.no_build:
        build(set(given.rows or ROWS))

    # Beside the build, since a sync costs nothing where the temporary folder is in memory.
    with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
        bench = Bench(Path(scratch), given.rounds, given.postgres)
        table = ["| Work | planloom | Beside it | Ratio |", "|---" * 4 + "|"]
        try:
            for name in given.rows or ROWS:
                table.extend(ROWS[name](bench))
        finally:  # A row that fails does not cost the ones before it.
            print(*table, "", *sorted(f"- {it}" for it in bench.settings), sep="\n")


main()
