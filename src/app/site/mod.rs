//! Where a front end works: its repository, its store, and the engine on them.

mod account;
pub(crate) mod agents;
mod context;
mod create;
mod detach;
mod diffstats;
mod hints;
mod location;
mod notify;
mod person;
mod sessions;

use self::notify::Notifier;
pub(crate) use self::{
    account::Account,
    create::Draft,
    detach::appended,
    location::{Location, STORE_VARIABLE},
    person::require_a_person,
    sessions::Spawn,
};
use super::config::{self, Layers, Options, ProjectFile};
use crate::{
    actor::tool::ToolRunner,
    agent::model::ModelClient,
    engine::{Engine, EngineBuilder},
    git::{repository::Repository, sandbox::GitSandbox},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::Filter,
};

#[derive(Clone)]
pub(crate) struct Site {
    pub engine: Engine,
    pub location: Location,
    /// The store, as it may be shown.
    pub store_name: String,
    /// A store that is named outright can be read from anywhere.
    repository: Option<Repository>,
    /// How to run planloom in this same place again.
    invocation: String,
    notifier: Notifier,
}

impl Site {
    /// `finish` gives the engine its tools, with whatever watches them.
    pub(crate) async fn open(
        location: Location,
        finish: impl FnOnce(EngineBuilder, ToolRunner) -> EngineBuilder,
    ) -> Result<Self> {
        let repository = match Repository::discover(&location.dir).await {
            Err(error) if error.kind() == ErrorKind::Validation && location.store.is_some() => None,
            Ok(found) if let Some(own) = GitSandbox::lender(found.root()) => {
                Some(Repository::discover(&own).await?)
            }
            found => Some(found?),
        };
        let ((store, store_name), notifier) =
            (location.open(repository.as_ref()).await?, Notifier::default());
        let mut engine = EngineBuilder::new(store).listener(notifier.clone());
        if let Some(repository) = &repository {
            engine = engine.repository(repository.clone(), config::home()?);
        }
        let model = ModelClient::new(|key| std::env::var(key).ok());
        let engine =
            finish(engine, ToolRunner::default().with_commands().with_model(model)).build();
        let invocation = location.invocation(&store_name);
        Ok(Self { engine, location, store_name, repository, invocation, notifier })
    }

    pub(crate) fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().ok_or_else(|| {
            Error::validation("this folder is not in a git repository's checkout")
                .with_hint("go to the plan's repository")
        })
    }

    /// The settings in force here, with `flags` on top.
    pub(crate) fn layers(&self, flags: Options) -> Result<Layers> {
        let root = self.repository()?.root();
        Layers::load(root, &ProjectFile::nearest(root, &self.location.dir), flags)
    }

    /// The command `planloom WORDS`, as the user would type it.
    pub(crate) fn command(&self, words: impl std::fmt::Display) -> String {
        format!("{} {words}", self.invocation)
    }

    /// The plan that `name` stands for: `last`, an id, or a unique start or end of one.
    pub(crate) async fn find(&self, name: &str) -> Result<PlanId> {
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
pub(crate) fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
