//! Where a front end works: its repository, its store, and the engine on them.

mod account;
mod diffstats;
mod hints;
mod notify;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

pub(super) use self::account::Account;
use self::notify::Notifier;
use super::config;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    facade::engine::{Engine, EngineBuilder},
    parts::{
        llm::ModelClient,
        store::{Filter, SqliteStore},
        tool::ToolRunner,
    },
    system::git::Repository,
};

#[derive(Clone)]
pub(super) struct Site {
    pub engine: Engine,
    pub store: PathBuf,
    /// A store that is named outright can be read from anywhere.
    repository: Option<Repository>,
    /// How to run planloom in this same place again.
    invocation: String,
    notifier: Notifier,
}

impl Site {
    /// The site of the current folder. `elsewhere` says that the user's shell is in another.
    ///
    /// `finish` gives the engine its tools, with whatever watches them.
    pub(super) async fn open(
        store: Option<&OsStr>,
        elsewhere: bool,
        finish: impl FnOnce(EngineBuilder, ToolRunner) -> EngineBuilder,
    ) -> Result<Self> {
        let here =
            std::env::current_dir().map_err(Error::io("find", Path::new("the current folder")))?;
        let store = store.filter(|store| !store.is_empty());
        let (repository, path) = match (Repository::discover(&here).await, store) {
            (_, Some(url)) if url.to_string_lossy().contains("://") => {
                return Err(Error::validation("the store must be a file, not a URL")
                    .with_hint("give --store a path"));
            }
            (Ok(found), None) => {
                (Some(found.clone()), found.common_dir().join("planloom/state.db"))
            }
            (Ok(found), Some(path)) => (Some(found), PathBuf::from(path)),
            (Err(error), Some(path)) if error.kind() == ErrorKind::Validation => {
                (None, PathBuf::from(path))
            }
            (Err(error), _) => return Err(error),
        };
        let notifier = Notifier::default();
        let mut engine = Engine::builder(SqliteStore::open(&path)?).listener(notifier.clone());
        if let Some(repository) = &repository {
            engine = engine.repository(repository.clone(), config::home()?);
        }
        let model = ModelClient::new(|key| std::env::var(key).ok());
        let engine =
            finish(engine, ToolRunner::default().with_commands().with_model(model)).build();
        let flags = [elsewhere.then_some(("-C", &here)), store.map(|_| ("--store", &path))];
        let flags: String = flags
            .iter()
            .flatten()
            .map(|(flag, path)| format!(" {flag} {}", quoted(&path.to_string_lossy())))
            .collect();
        Ok(Self {
            engine,
            store: path,
            repository,
            invocation: format!("planloom{flags}"),
            notifier,
        })
    }

    pub(super) fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().ok_or_else(|| {
            Error::validation("this folder is not in a git repository's checkout")
                .with_hint("go to the plan's repository")
        })
    }

    /// The command `planloom WORDS`, as the user would type it.
    pub(super) fn command(&self, words: impl std::fmt::Display) -> String {
        format!("{} {words}", self.invocation)
    }

    /// The plan that `name` stands for: `last`, an id, or a unique start or end of one.
    pub(super) async fn find(&self, name: &str) -> Result<PlanId> {
        if let Ok(id) = name.parse() {
            return Ok(id);
        }
        let filter = match name {
            "" => {
                return Err(
                    Error::validation("the plan's name is empty").with_hint(self.command("list"))
                );
            }
            "last" => Filter { limit: Some(1), ..Filter::default() },
            part => {
                Filter { limit: Some(2), id_part: Some(part.to_lowercase()), ..Filter::default() }
            }
        };
        let refusal = match self.engine.list(&filter).await?.as_slice() {
            [only] => return Ok(only.id),
            [] if name == "last" => "there are no plans yet".to_owned(),
            [] => format!("there is no plan {name}"),
            _ => format!("more than one plan's id starts or ends with {name}"),
        };
        Err(Error::new(ErrorKind::NotFound, refusal).with_hint(self.command("list")))
    }
}

/// `text` as one word of a shell command.
pub(super) fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
