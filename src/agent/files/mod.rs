//! The tools that read and change the files of a sandbox.

mod confined_dir;
mod operations;

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use serde_json::Value;

use self::{
    confined_dir::ConfinedDir,
    operations::{Delete, Edit, List, Operation, Read, Search, Write},
};
use crate::{
    actor::tool::{Tool, ToolContext, ToolSet},
    plan::record::ActorError,
};

/// Adds `read`, `write`, `edit`, `delete`, `list` and `search`.
pub(super) fn add_file_tools(tools: &mut ToolSet) {
    tools.insert(Arc::new(FileTool::<Read>::new()));
    tools.insert(Arc::new(FileTool::<Write>::new()));
    tools.insert(Arc::new(FileTool::<Edit>::new()));
    tools.insert(Arc::new(FileTool::<Delete>::new()));
    tools.insert(Arc::new(FileTool::<List>::new()));
    tools.insert(Arc::new(FileTool::<Search>::new()));
}

struct FileTool<O> {
    description: String,
    schema: Value,
    operation: PhantomData<fn(O)>,
}

impl<O: Operation> FileTool<O> {
    fn new() -> Self {
        let mut schema = schemars::schema_for!(O);
        let description = schema.remove("description");
        schema.remove("title");
        schema.remove("$schema");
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
pub(super) struct DocumentTool(pub(super) PathBuf);

#[async_trait]
impl Tool for DocumentTool {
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
    let work = move || operation.run(&ConfinedDir::open(&folder)?);
    let text = tokio::task::spawn_blocking(work).await??;
    Ok(text.into())
}
