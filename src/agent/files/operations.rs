//! What each file tool takes and does. A model reads the doc comments here, as the tools' schemas.

use std::{io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use super::confined_dir::ConfinedDir;
use crate::{agent::tool_result::RESULT_BYTES, plan::text::excerpt};

const MAX_MATCHES: usize = 100;
const MAX_SEARCHED: usize = 100_000;
const NOT_SEARCHED: [&str; 4] = ["node_modules/", "target/", ".venv/", "__pycache__/"];

pub(super) trait Operation: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const WRITES: bool = false;

    fn run(self, dir: &ConfinedDir) -> io::Result<String>;
}

/// Read a text file. A long one comes in parts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    pub(super) path: String,
    /// The line to start at, from 1.
    #[serde(default)]
    line: usize,
}

impl Operation for Read {
    const NAME: &str = "read";

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        const ROOM_FOR_NOTE: usize = 64;
        let text = dir.read(&dir.resolve(&self.path)?)?;
        let mut part = String::new();
        for (number, line) in (1..).zip(text.split_inclusive('\n')).skip(self.line.max(1) - 1) {
            if !part.is_empty() && part.len() + line.len() + ROOM_FOR_NOTE > RESULT_BYTES {
                return Ok(format!("{part}[the file goes on at line {number}]"));
            }
            part.push_str(line);
        }
        Ok(part)
    }
}

/// Create or replace a file, and any folders above it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Write {
    path: String,
    /// All of the file's text.
    content: String,
}

impl Operation for Write {
    const NAME: &str = "write";
    const WRITES: bool = true;

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        dir.write(&dir.resolve(&self.path)?, &self.content)?;
        Ok(format!("wrote {}", self.path))
    }
}

/// Replace one piece of a file's text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    path: String,
    /// The exact text to replace, which must occur once.
    old: String,
    /// What takes its place.
    new: String,
}

impl Operation for Edit {
    const NAME: &str = "edit";
    const WRITES: bool = true;

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        let path = dir.resolve(&self.path)?;
        let text = dir.read(&path)?;
        match text.matches(&self.old).count() {
            1 => dir.write(&path, &text.replacen(&self.old, &self.new, 1))?,
            count => {
                return Err(io::Error::other(format!("`old` occurs {count} times, not once")));
            }
        }
        Ok(format!("edited {}", self.path))
    }
}

/// Delete one file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Delete {
    path: String,
}

impl Operation for Delete {
    const NAME: &str = "delete";
    const WRITES: bool = true;

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        dir.0.remove_file(dir.entry(&self.path)?)?;
        Ok(format!("deleted {}", self.path))
    }
}

/// List one folder. The name of a folder in it ends in a slash.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    /// Leave this out for the project's top folder.
    #[serde(default)]
    path: String,
}

impl Operation for List {
    const NAME: &str = "list";

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        Ok(dir.list(&dir.resolve(&self.path)?)?.join("\n"))
    }
}

/// Find the lines that hold some text, as path:line:text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    /// The exact text, not a pattern.
    text: String,
    /// A file or folder to look in. Leave this out for the whole project.
    #[serde(default)]
    path: String,
}

impl Operation for Search {
    const NAME: &str = "search";

    fn run(self, dir: &ConfinedDir) -> io::Result<String> {
        let start = dir.resolve(&self.path)?;
        // A start that does not exist is an error, and not an empty result.
        dir.0.metadata(&start)?;
        // `walkdir` would open paths outside the confined `Dir`, so the walk is written out.
        let mut open = vec![start];
        let mut found = Vec::new();
        for _ in 0..MAX_SEARCHED {
            let Some(path) = open.pop() else { return Ok(found.join("\n")) };
            let Ok(kind) = dir.0.symlink_metadata(&path) else { continue };
            if kind.is_dir() {
                let names = dir.list(&path).unwrap_or_default().into_iter().rev();
                let wanted = names.filter(|name| !NOT_SEARCHED.contains(&name.as_str()));
                open.extend(wanted.map(|name| path.join(name.trim_end_matches('/'))));
            } else if kind.is_file() {
                let room = MAX_MATCHES - found.len();
                found.extend(self.lines(&path, &dir.read(&path).unwrap_or_default()).take(room));
            }
            if found.len() == MAX_MATCHES {
                break;
            }
        }
        found.push("[the search stopped here: narrow it to see more]".to_owned());
        Ok(found.join("\n"))
    }
}

impl Search {
    fn lines(&self, path: &Path, text: &str) -> impl Iterator<Item = String> {
        let path = path.strip_prefix(".").unwrap_or(path).display();
        let matching = (1..).zip(text.lines()).filter(|(_, line)| line.contains(&self.text));
        matching.map(move |(number, line)| format!("{path}:{number}:{}", excerpt(line)))
    }
}
