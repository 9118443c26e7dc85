//! A collection of tools, looked up by name.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::definition::{Tool, ToolContext};
use crate::plan::{error::ErrorKind, record::ActorError};

/// Tools by name. It is cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct ToolSet(Arc<BTreeMap<String, Arc<dyn Tool>>>);

impl ToolSet {
    /// Adds `tool`, in place of any other of its name.
    pub(crate) fn insert(&mut self, tool: Arc<dyn Tool>) {
        Arc::make_mut(&mut self.0).insert(tool.name().to_owned(), tool);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<dyn Tool>> {
        self.0.get(name)
    }

    /// The tools, in order of name.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<dyn Tool>> {
        self.0.values()
    }

    pub(crate) async fn call(
        &self,
        name: &str,
        input: Value,
        context: &ToolContext,
    ) -> Result<Value, ActorError> {
        let Some(tool) = self.get(name) else {
            let message = format!("the ToolRunner has no tool named {name:?}");
            return Err(ActorError::of_kind(ErrorKind::Environment, message)
                .with_hint("give the engine that tool, then resume the plan"));
        };
        tool.call(input, context).await
    }
}
