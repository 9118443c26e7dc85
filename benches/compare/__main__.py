"""Runs planloom beside its peers, in alternating rounds, and prints the table of medians."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import engines
import gate
from race import DUROXIDE, PEERS, ROOT, TARGET, VENV, Bench

ROWS = {
    "serial": engines.serial,
    "concurrent": engines.concurrent,
    "long": engines.long,
    "postgres": engines.postgres,
    "scale": engines.scale,
    "store": commands.large_store,
    "git": commands.large_repository,
    "jobs": commands.parallel_steps,
    "gate": gate.rows,
}
WITH_PEERS = {"serial", "concurrent", "long", "postgres"}


def build(with_peers: bool) -> None:
    release = ["cargo", "build", "--release", "--locked", "--target-dir"]
    own = [[*release, str(TARGET), "--bin=planloom", "--example=throughput"]]
    peers = [
        [*release, str(DUROXIDE), "--examples", f"--manifest-path={PEERS}/duroxide/Cargo.toml"],
        [sys.executable, "-m", "venv", str(VENV)],
        [f"{VENV}/bin/pip", "install", "--quiet", "-r", f"{PEERS}/requirements.txt"],
    ]
    for command in own + peers if with_peers else own:
        subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)


def main() -> None:
    flags = argparse.ArgumentParser("python3 benches/compare", description=__doc__)
    flags.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    flags.add_argument("--rounds", type=int, default=3)
    flags.add_argument("--postgres", metavar="URL", help="of a role that may create databases")
    given = flags.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        flags.error(f"there is no row {min(unknown)}")
    if given.rounds < 1:
        flags.error("--rounds must be at least 1")
    build(with_peers=not WITH_PEERS.isdisjoint(given.rows or ROWS))

    # Beside the build, since a sync costs nothing where the temporary folder is in memory.
    with tempfile.TemporaryDirectory(dir=TARGET) as scratch:
        bench = Bench(Path(scratch), given.rounds, given.postgres)
        table = ["| Work | planloom | Beside it | Result | Target | Met |", "|---" * 6 + "|"]
        try:
            for name in given.rows or ROWS:
                table.extend(ROWS[name](bench))
        finally:  # A row that fails does not cost the ones before it.
            print(*table, "", *sorted(f"- {it}" for it in bench.settings), sep="\n")


main()
