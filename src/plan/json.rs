//! The limit on a host's own JSON.

use serde_json::Value;

use super::error::{Error, Result};

/// serde_json writes any depth but reads only 128, and the record wraps a value in a few levels more.
const MAX_DEPTH: usize = 100;

/// Refuses a value that could be recorded and never read back.
pub(crate) fn check_depth(what: impl std::fmt::Display, value: &Value) -> Result<()> {
    if fits(value, MAX_DEPTH) {
        return Ok(());
    }
    Err(Error::validation(format!("the JSON in {what} is nested more than {MAX_DEPTH} deep"))
        .with_hint("flatten it, or keep it as a string"))
}

fn fits(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|item| fits(item, levels - 1)),
        _ => true,
    }
}
