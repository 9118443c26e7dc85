//! Which store is meant, and opening it.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use super::quoted;
use crate::{
    git::repository::Repository,
    plan::error::{Error, Result},
    store::{PostgresStore, SqliteStore, Store},
};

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
    /// The store, and its name as it may be shown.
    pub(crate) async fn open(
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

    /// How to run planloom in the same place again.
    pub(crate) fn invocation(&self, store: &str) -> String {
        let is_flag = self.store.is_some() && self.store != std::env::var_os(STORE_VARIABLE);
        let flags = [
            self.is_elsewhere.then(|| ("-C", self.dir.to_string_lossy())),
            is_flag.then(|| ("--store", store.into())),
        ];
        let flags =
            flags.iter().flatten().map(|(flag, value)| format!(" {flag} {}", quoted(value)));
        format!("planloom{}", flags.collect::<String>())
    }
}
