//! A Postgres server of a test's own, which it may restart.

use std::{net::TcpListener, process::Command};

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
    openssl req -new -nodes -subj /CN=localhost -keyout plain.key -out plain.csr
    openssl x509 -req -in plain.csr -CA root.crt -CAkey root.key -out plain.crt
    $new -subj /CN=localhost -keyout own.key -out own.crt
    $new -subj /CN=planloom -keyout client.key -out client.crt -CA root.crt -CAkey root.key \
        -addext basicConstraints=CA:FALSE
    chmod 600 data/server.key *.key";

pub struct Cluster {
    folder: TempDir,
    pub url: String,
}

impl Cluster {
    pub fn start(test: &str) -> Option<Self> {
        if !works(&format!("{FIND}; command -v initdb && command -v openssl"), test) {
            return None;
        }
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

    /// One of the certificates or keys that it was made with.
    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Has the server show the certificate `NAME.crt` from now on.
    pub fn show_certificate(&self, name: &str) {
        self.run(&format!("cp {name}.crt data/server.crt; cp {name}.key data/server.key"));
        self.crash_and_restart();
    }

    pub fn demand_client_certificates(&self) {
        self.run(
            r#"echo "ssl_ca_file = '../root.crt'" >> data/postgresql.conf
            echo 'hostssl all all 127.0.0.1/32 cert' > data/pg_hba.conf"#,
        );
        self.crash_and_restart();
    }

    /// Starts PgBouncer in front of it, and gives that URL. It ends with the server.
    pub fn pooled(&self, mode: &str) -> String {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = self.url.split([':', '/']).nth(4).unwrap();
        self.run(&format!(
            r#"echo '"planloom" ""' > users
            printf '%s\n' [databases] '* = host=127.0.0.1 port={server}' [pgbouncer] listen_addr=127.0.0.1 \
                listen_port={port} unix_socket_dir= auth_type=trust auth_file=users pool_mode={mode} \
                pidfile={mode}.pid logfile={mode}.log > {mode}.ini
            pgbouncer -q -d {mode}.ini; until pg_isready -qh 127.0.0.1 -p {port}; do sleep 0.1; done"#
        ));
        format!("postgres://planloom@127.0.0.1:{port}/postgres")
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
        self.run("for it in *.pid; do [ ! -e $it ] || kill $(cat $it); done; pg_ctl -D data -m immediate stop");
    }
}
