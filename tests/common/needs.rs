//! What a test needs of the machine.

use std::{io::Write, process::Command};

/// Names a Postgres server on which tests may create databases and roles.
pub const POSTGRES: &str = "PLANLOOM_TEST_POSTGRES";

/// Whether the shell command `probe` succeeds. If not, `test` is said to be left out, or in CI fails.
pub fn works(probe: &str, test: &str) -> bool {
    if Command::new("sh").args(["-c", probe]).output().unwrap().status.success() {
        return true;
    }
    assert!(std::env::var_os("CI").is_none(), "`{probe}` must work in CI, for {test}");
    // Written past the harness's capture, so that it is seen.
    let notice = format!("SKIPPED: {test} needs `{probe}` to work\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
    false
}

/// As [`works`], for a program. "postgres" is a server, "mcp" its Python client, and "reftable" a git with that.
pub fn has(what: &str, test: &str) -> bool {
    match what {
        "postgres" => {
            works(&format!("psql \"${{{POSTGRES}:?see docs/service.md}}\" -c select"), test)
        }
        "mcp" => {
            works("python3 -c 'from importlib.metadata import version; version(\"mcp\")'", test)
        }
        // It can be installed, and still be refused its namespaces.
        "bwrap" => works("bwrap --unshare-pid --ro-bind / / --dev /dev --proc /proc true", test),
        "reftable" => works("git init -h 2>&1 | grep -q ref-format", test),
        program => works(&format!("command -v {program}"), test),
    }
}

/// A new database on that server, with a role of its own whose password is `swordfish`.
#[derive(Debug)]
pub struct Database {
    name: String,
    pub url: String,
}

impl Database {
    pub fn create() -> Self {
        let name = format!("planloom_test_{}", fastrand::u64(..));
        psql(&[
            format!("CREATE ROLE {name} LOGIN PASSWORD 'swordfish' ROLE CURRENT_USER"),
            format!("CREATE DATABASE {name} OWNER {name}"),
        ]);
        let server = std::env::var(POSTGRES).unwrap();
        let host = server.rsplit('@').next().unwrap().split('/').next().unwrap();
        Self { url: format!("postgres://{name}:swordfish@{host}/{name}"), name }
    }

    pub fn refuse_connections(&self) {
        psql(&[format!("ALTER DATABASE {} ALLOW_CONNECTIONS false", self.name)]);
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // `WITH (FORCE)` would be refused while autovacuum is at work there. A plain drop stops autovacuum itself.
        self.refuse_connections();
        psql(&[
            format!(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{}'",
                self.name
            ),
            format!("DROP DATABASE {}", self.name),
            format!("DROP ROLE {}", self.name),
        ]);
    }
}

fn psql(statements: &[String]) {
    let mut psql = Command::new("psql");
    psql.arg(std::env::var(POSTGRES).unwrap()).args(statements.iter().flat_map(|it| ["-c", it]));
    let done = psql.output().unwrap();
    assert!(done.status.success() || std::thread::panicking(), "{done:?}");
}
