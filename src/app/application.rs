//! `App`: a repository, its store, and the engine on them.

use std::{fmt::Display, sync::Arc};

use super::{
    config::{self, Layers, Options, ProjectFile},
    location::Location,
    stops::Stops,
    terminal::Terminal,
};
use crate::{
    Engine, EngineBuilder, Error, ErrorKind, Filter, Listener, ModelClient, PlanId, Repository,
    Result, Store, ToolRunner,
};

/// What every use case works on.
#[derive(Clone)]
pub(crate) struct App {
    pub(super) engine: Engine,
    /// The engine's store.
    pub(super) store: Arc<dyn Store>,
    pub(super) location: Location,
    /// The store's name, without any password.
    pub(super) store_name: String,
    /// A store that is named outright can be read with no repository.
    repository: Option<Repository>,
    /// The start of a command that runs planloom on this repository and store.
    invocation: String,
    pub(super) stops: Stops,
    /// A server has none: it shows no progress, asks nothing, and handles signals itself.
    pub(super) terminal: Option<Arc<dyn Terminal>>,
}

impl App {
    /// Opens the repository and the store, for a server.
    pub(crate) async fn open(location: Location) -> Result<Self> {
        Self::open_with(location, |engine, tools| engine.tools(tools)).await
    }

    /// Opens them for a command that runs in `terminal`.
    pub(crate) async fn open_in<T>(location: Location, terminal: T) -> Result<Self>
    where
        T: Terminal + Listener + Clone + 'static,
    {
        let watcher = terminal.clone();
        let listener = terminal.clone();
        let app = Self::open_with(location, |engine, tools| {
            let tools = tools.on_activity(move |_, key, text| watcher.show_activity(key, text));
            engine.tools(tools).listener(listener)
        });
        Ok(Self { terminal: Some(Arc::new(terminal)), ..app.await? })
    }

    /// `configure` must give the engine its tools.
    pub(super) async fn open_with(
        location: Location,
        configure: impl FnOnce(EngineBuilder, ToolRunner) -> EngineBuilder,
    ) -> Result<Self> {
        let repository = location.find_repository().await?;
        let (store, store_name) = location.open_store(repository.as_ref()).await?;
        let stops = Stops::default();
        let mut builder = EngineBuilder::new(Arc::clone(&store)).listener(stops.clone());
        if let Some(repository) = &repository {
            builder = builder.repository(repository.clone(), config::home()?);
        }
        let model = ModelClient::new(|key| std::env::var(key).ok());
        let tools = ToolRunner::default().with_commands().with_model(model);
        let engine = configure(builder, tools).build();
        let invocation = location.invocation(&store_name);
        Ok(Self {
            engine,
            store,
            location,
            store_name,
            repository,
            invocation,
            stops,
            terminal: None,
        })
    }

    pub(super) fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().ok_or_else(|| {
            Error::validation("this folder is not in a git repository's checkout")
                .with_hint("go to the plan's repository")
        })
    }

    /// The settings in force here, with `flags` on top.
    pub(super) fn layers(&self, flags: Options) -> Result<Layers> {
        let root = self.repository()?.root();
        Layers::load(root, &ProjectFile::nearest(root, &self.location.dir), flags)
    }

    /// The command `planloom WORDS`, as the user would type it.
    pub(crate) fn command(&self, words: impl Display) -> String {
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
            [] if name == "last" => {
                let error = Error::new(ErrorKind::NotFound, "there are no plans yet");
                return Err(error.with_hint(self.command("run FILE")));
            }
            [] => format!("there is no plan {name}"),
            _ => format!("more than one plan's id starts or ends with {name}"),
        };
        Err(Error::new(ErrorKind::NotFound, refusal).with_hint(self.command("list")))
    }
}
