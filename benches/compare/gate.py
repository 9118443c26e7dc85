"""`planloom gate`, with no test changed and the base cached, beside the bare test command."""

import sys
import uuid
from collections.abc import Iterator
from functools import partial

from commands import PLANLOOM, Project, compared
from race import Bench, Reading, run

TESTS = 200

UNITTEST = "import unittest, sums\n\nclass Sums(unittest.TestCase):\n" + "".join(
    f"    def test_{n}(self):\n        self.assertGreater(sums.total({n}), 0)\n"
    for n in range(TESTS)
)
NODE_TEST = f"""
for (let n = 0; n < {TESTS}; n++) {{
  require("node:test")(`sum ${{n}}`, () => require("node:assert").ok(require("./sums").total(n)));
}}
"""
RUST_TEST = "".join(
    f"#[test]\nfn sum_{n}() {{ assert!(sums::total({n}) > 0); }}\n" for n in range(TESTS)
)


def write(project: Project, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = project.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def race(bench: Bench, project: Project, what: str, command: str, source: str) -> str:
    """A comment is added to `source` before each run, so that neither side can skip a build."""
    project.shell("git add -A; git commit -m 'Add the tests'")
    comment = "#" if source.endswith(".py") else "//"

    def after_an_edit(*words: object) -> Reading:
        with (project.root / source).open("a") as file:
            file.write(f"{comment} {uuid.uuid4()}\n")
        return project.time(*words)

    contenders = {
        "planloom": partial(after_an_edit, PLANLOOM, "gate", "--test", command),
        "the bare command": partial(after_an_edit, "sh", "-c", command),
    }
    for warm_up in contenders.values():
        warm_up()
    return compared(f"the gate, on {what}", bench.race(dict(contenders), laps=3))


def python(bench: Bench) -> str:
    project = Project(bench, files=200)
    code = "def total(n):\n    return sum(i * i % 7 for i in range(300_000 + n))\n"
    write(project, {".gitignore": ".venv\n__pycache__\n", "sums.py": code, "test.py": UNITTEST})
    project.run(sys.executable, "-m", "venv", ".venv")
    command = ".venv/bin/python -m unittest"
    return race(bench, project, "unittest in a virtual environment", command, "sums.py")


def node(bench: Bench) -> str:
    project = Project(bench, files=200)
    code = "exports.total = (n) => { let t = 0; for (let i = 0; i < 1e7 + n; i++) t += i % 7; return t; };\n"
    write(project, {".gitignore": "node_modules\n", "sums.js": code, "sums.test.js": NODE_TEST})
    write(project, {f"node_modules/{n // 20}/{n}.js": "// A dependency.\n" for n in range(10_000)})
    what = "`node --test` with 10,000 files in `node_modules`"
    return race(bench, project, what, "node --test", "sums.js")


def rust(bench: Bench) -> str:
    project = Project(bench, files=200)
    # The project has a home of its own, where rustup would find no toolchain.
    toolchain = run("rustc", "--print", "sysroot").strip()
    project.env["PATH"] = f"{toolchain}/bin:{project.env['PATH']}"
    files = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": "[package]\nname = 'sums'\nedition = '2024'\n[workspace]\n",
        "src/lib.rs": "pub fn total(n: u64) -> u64 { (0..3_000_000 + n).map(|i| i % 7).sum() }\n",
        "tests/sums.rs": RUST_TEST,
    }
    write(project, files)
    return race(bench, project, "`cargo test`", "cargo test", "src/lib.rs")


def rows(bench: Bench) -> Iterator[str]:
    for row in [python, node, rust]:
        yield row(bench)
