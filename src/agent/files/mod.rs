//! The tools that read and change the files of a sandbox.

mod operations;
mod tree;

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use serde_json::Value;

use self::{
    operations::{Delete, Edit, List, Operation, Read, Search, Write},
    tree::Tree,
};
use crate::{
    actor::tool::{Tool, ToolContext, ToolRunner},
    plan::record::ActorError,
};

impl ToolRunner {
    /// Adds `read`, `write`, `edit`, `delete`, `list` and `search`, for an actor of your own.
    ///
    /// They keep inside the sandbox and out of `.git`. A model has them without this.
    #[must_use]
    pub fn with_files(self) -> Self {
        self.with(FileTool::<Read>::new())
            .with(FileTool::<Write>::new())
            .with(FileTool::<Edit>::new())
            .with(FileTool::<Delete>::new())
            .with(FileTool::<List>::new())
            .with(FileTool::<Search>::new())
    }
}

struct FileTool<O> {
    description: String,
    schema: Value,
    operation: PhantomData<fn(O)>,
}

impl<O: Operation> FileTool<O> {
    fn new() -> Self {
        let mut schema = schemars::schema_for!(O);
        let [description, ..] = ["description", "title", "$schema"].map(|key| schema.remove(key));
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default().into();
        Self { description, schema: schema.into(), operation: PhantomData }
    }
}

#[async_trait]
impl<O: Operation> Tool for FileTool<O> {
    fn name(&self) -> &str {
        O::NAME
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn schema(&self) -> Value {
        self.schema.clone()
    }

    async fn call(&self, input: Value, context: &ToolContext) -> Result<Value, ActorError> {
        let refuse = |why| ActorError::failed(why).permanent();
        if O::WRITES && context.read_only {
            return Err(refuse("the files are read-only in this phase"));
        }
        let sandbox = context.sandbox.clone().ok_or_else(|| refuse("this plan has no files"))?;
        run(serde_json::from_value::<O>(input)?, sandbox).await
    }
}

/// Reads the plan's own documents, which a prompt names in this folder beside the sandbox.
pub(super) struct Documents(pub(super) PathBuf);

#[async_trait]
impl Tool for Documents {
    fn name(&self) -> &str {
        "read_document"
    }

    fn description(&self) -> &str {
        "Read the whole plan, or one of its documents, by the path that the prompt gives."
    }

    fn schema(&self) -> Value {
        FileTool::<Read>::new().schema
    }

    async fn call(&self, input: Value, _: &ToolContext) -> Result<Value, ActorError> {
        let mut read: Read = serde_json::from_value(input)?;
        let inside = Path::new(&read.path).strip_prefix(&self.0);
        let inside =
            inside.map_err(|_| ActorError::failed("that is not a document of the plan"))?;
        read.path = inside.to_string_lossy().into_owned();
        run(read, self.0.clone()).await
    }
}

async fn run(operation: impl Operation, folder: PathBuf) -> Result<Value, ActorError> {
    let work = move || operation.run(&Tree::open(&folder)?);
    Ok(tokio::task::spawn_blocking(work).await??.into())
}
