//! Which repository and store are meant, and opening them.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use super::text::quoted;
use crate::{Error, ErrorKind, GitSandbox, PostgresStore, Repository, Result, SqliteStore, Store};

/// The variable that names the store.
pub(crate) const STORE_VARIABLE: &str = "PLANLOOM_STORE";

/// What the command line has said of where to work.
#[derive(Clone, Default)]
pub(crate) struct Location {
    /// The folder to work from.
    pub dir: PathBuf,
    /// A path or a URL, which may hold a password.
    pub store: Option<OsString>,
    /// Whether the user's shell is in another folder.
    pub is_elsewhere: bool,
}

impl Location {
    /// The repository that holds the folder. There need be none if the store is named.
    pub(super) async fn find_repository(&self) -> Result<Option<Repository>> {
        let found = match Repository::discover(&self.dir).await {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::Validation && self.store.is_some() => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        // In one of planloom's own worktrees, the user's repository is meant.
        match GitSandbox::source_checkout(found.root()) {
            Some(own) => Ok(Some(Repository::discover(&own).await?)),
            None => Ok(Some(found)),
        }
    }

    /// The store, and its name without any password.
    pub(super) async fn open_store(
        &self,
        repository: Option<&Repository>,
    ) -> Result<(Arc<dyn Store>, String)> {
        let usual = || Some(repository?.common_dir().join("planloom/state.db"));
        let path = self.store.as_ref().map(PathBuf::from).or_else(usual).unwrap_or_default();
        let text = path.to_string_lossy();
        match text.split_once("://") {
            // As a file's name, a mistyped URL would put its password on show.
            None if ["postgres:", "postgresql:", "password="]
                .iter()
                .any(|sign| text.contains(sign)) =>
            {
                Err(Error::validation(
                    "the store looks like a database's address, but is not a URL",
                )
                .with_hint("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE"))
            }
            None => Ok((Arc::new(SqliteStore::open(self.dir.join(&path))?), text.into_owned())),
            Some(("postgres" | "postgresql", _)) => {
                let store = PostgresStore::connect(&text).await?;
                let name = store.to_string();
                Ok((Arc::new(store), name))
            }
            Some(_) => Err(Error::validation("the store is a URL of an unknown kind")
                .with_hint("give --store a path, or a postgres:// URL")),
        }
    }

    /// The start of a command that runs planloom on the same repository and store.
    pub(super) fn invocation(&self, store_name: &str) -> String {
        let mut command = "planloom".to_owned();
        if self.is_elsewhere {
            command += &format!(" -C {}", quoted(&self.dir.to_string_lossy()));
        }
        if self.store.is_some() && self.store != std::env::var_os(STORE_VARIABLE) {
            command += &format!(" --store {}", quoted(store_name));
        }
        command
    }
}
