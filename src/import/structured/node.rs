//! A JSON or YAML value that knows where it is written.

use crate::{import::report::Location, plan::error::Error};

const MAX_DEPTH: usize = 32;

pub(super) struct Node {
    /// Its offset in the plan's text.
    pub start: usize,
    pub value: Value,
}

pub(super) enum Value {
    Null,
    /// A string, a number or a boolean.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// Its text, unless that is blank.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) if !text.trim().is_empty() => Some(text.trim()),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn fields(&self) -> &[(String, Node)] {
        if let Value::Map(fields) = &self.value { fields } else { &[] }
    }

    /// The first of `names` that it has, with that field's value.
    pub fn field(&self, names: &[&'static str]) -> Option<(&'static str, &Node)> {
        names.iter().find_map(|name| {
            let (_, value) = self.fields().iter().rfind(|(own, _)| own == name)?;
            Some((*name, value))
        })
    }

    /// The text of the first of `names` that has any.
    pub fn text_of(&self, names: &[&'static str]) -> Option<&str> {
        names.iter().find_map(|name| self.field(&[name])?.1.text())
    }

    /// The value as indented lines, for a prompt.
    pub fn rendered(&self) -> String {
        let lines: Vec<String> = match &self.value {
            Value::Null => Vec::new(),
            Value::Text(text) => vec![text.trim().to_owned()],
            Value::List(items) => items
                .iter()
                .map(|item| format!("- {}", item.rendered().replace('\n', "\n  ")))
                .collect(),
            Value::Map(fields) => {
                fields.iter().filter_map(|(name, value)| value.labelled(name)).collect()
            }
        };
        lines.join("\n")
    }

    /// The value after its `name`, unless it is empty.
    pub fn labelled(&self, name: &str) -> Option<String> {
        let text = self.rendered();
        match self.value {
            _ if text.is_empty() => None,
            Value::Text(_) => Some(format!("{name}: {text}")),
            _ => Some(format!("{name}:\n  {}", text.replace('\n', "\n  "))),
        }
    }
}

/// Refuses a value that starts at `offset` and lies `depth` levels in, if that is too deep.
pub(super) fn check_depth(text: &str, offset: usize, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        let cause = format!("values nest at most {MAX_DEPTH} deep");
        return Err(Location::of(text, offset).error(cause, "move the deepest ones outwards"));
    }
    Ok(())
}
