//! A Postgres server of a test's own, which it may restart.

use std::{net::TcpListener, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::needs::works;

/// Debian keeps the server's programs off `PATH`.
const FIND: &str = "PATH=$PATH:$(ls -d /usr/lib/postgresql/*/bin | tail -1)";

const CREATE: &str = "
    initdb -D data -U planloom --auth=trust --no-sync
    new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    $new -subj /CN=root -keyout root.key -out root.crt
    $new -subj /CN=localhost -keyout data/server.key -out data/server.crt -CA root.crt -CAkey root.key \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
    chmod 600 data/server.key";

pub struct Cluster {
    folder: TempDir,
    pub url: String,
}

impl Cluster {
    pub fn start(test: &str) -> Option<Self> {
        works(&format!("{FIND}; command -v initdb && command -v openssl"), test).then_some(())?;
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("postgres://planloom@127.0.0.1:{port}/postgres");
        let cluster = Self { folder: TempDir::new().unwrap(), url };
        let options = format!(
            "-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c ssl=on"
        );
        cluster.run(&format!("{CREATE}; pg_ctl -D data -l log -o '{options}' start"));
        Some(cluster)
    }

    /// As after a power cut: it stops with no warning, and recovers from its journal.
    pub fn crash_and_restart(&self) {
        self.run("pg_ctl -D data -l log -m immediate restart");
    }

    pub fn root_certificate(&self) -> PathBuf {
        self.folder.path().join("root.crt")
    }

    fn run(&self, script: &str) {
        // The server refuses to run as root.
        let wrapper = r#"[ "$(id -u)" != 0 ] || { chown postgres . && exec runuser -u postgres -- sh -ec "$0"; }; sh -ec "$0""#;
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!("PATH=$PATH:/usr/sbin:/sbin; {wrapper}"),
            &format!("{FIND}; {script}"),
        ]);
        let done = shell.current_dir(&self.folder).output().unwrap();
        assert!(done.status.success() || std::thread::panicking(), "{done:?}");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("pg_ctl -D data -m immediate stop");
    }
}
