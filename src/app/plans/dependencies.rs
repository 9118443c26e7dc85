//! The dependencies that a plan adds to a project's manifests.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Plan, Result, TreeId, app::App, decode_plan};

/// Reads the names of the dependencies in a manifest.
type Reader = fn(&str) -> BTreeSet<String>;

impl App {
    /// Each manifest that gains dependencies, with their names.
    pub(super) async fn new_dependencies(&self, plan: &Plan) -> Result<Vec<(String, Vec<String>)>> {
        let Some(change) = self.engine.whole_changeset(plan).await? else { return Ok(Vec::new()) };
        let changesets = self.engine.context()?.changeset_store();
        let mut found = Vec::new();
        for path in changesets.paths(&change).await? {
            let Some(read) = reader_of(&path) else { continue };
            let names_in = async |tree: &TreeId| {
                let file = changesets.read(tree, &path).await?.unwrap_or_default();
                Result::<_>::Ok(read(&decode_plan(&file).unwrap_or_default()))
            };
            let old = names_in(&change.input).await?;
            let added = Vec::from_iter(names_in(&change.output).await?.difference(&old).cloned());
            if !added.is_empty() {
                found.push((path, added));
            }
        }
        Ok(found)
    }
}

fn reader_of(path: &str) -> Option<Reader> {
    match path.rsplit('/').next()? {
        "Cargo.toml" | "pyproject.toml" => {
            Some(|text| in_tables(&toml::from_str(text).unwrap_or_default()))
        }
        "package.json" | "composer.json" => {
            Some(|text| in_tables(&serde_json::from_str(text).unwrap_or_default()))
        }
        "go.mod" => Some(in_go_mod),
        "Gemfile" => Some(in_gemfile),
        _ if path.contains("requirements") && path.ends_with(".txt") => {
            Some(|text| text.lines().filter_map(requirement_name).collect())
        }
        _ => None,
    }
}

fn in_tables(manifest: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (key, value) in manifest.as_object().into_iter().flatten() {
        let lists_dependencies = key.to_lowercase().ends_with("dependencies")
            || matches!(key.as_str(), "dependency-groups" | "require" | "require-dev");
        names.extend(if lists_dependencies { listed_in(value) } else { in_tables(value) });
    }
    names
}

/// A list holds requirements. A table holds names, or else named lists.
fn listed_in(value: &Value) -> BTreeSet<String> {
    if let Some(list) = value.as_array() {
        return list.iter().filter_map(|entry| requirement_name(entry.as_str()?)).collect();
    }
    let mut names = BTreeSet::new();
    for (name, entry) in value.as_object().into_iter().flatten() {
        if entry.is_array() {
            names.extend(listed_in(entry));
        } else {
            names.insert(name.clone());
        }
    }
    names
}

/// The name in a requirement such as `httpx[http2]>=0.27`. A comment or an option has none.
fn requirement_name(line: &str) -> Option<String> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.:/+".contains(c);
    let name = line.trim().split(|c| !is_in_name(c)).next()?;
    if name.starts_with(char::is_alphanumeric) { Some(name.to_lowercase()) } else { None }
}

fn in_go_mod(text: &str) -> BTreeSet<String> {
    let module = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| *word == "require");
        let name = words.next()?;
        if words.next()?.starts_with('v') && name.contains('.') {
            Some(name.to_owned())
        } else {
            None
        }
    };
    text.lines().filter_map(module).collect()
}

fn in_gemfile(text: &str) -> BTreeSet<String> {
    let gem =
        |line: &str| Some(line.trim().strip_prefix("gem ")?.split(['"', '\'']).nth(1)?.into());
    text.lines().filter_map(gem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_manifest_gives_its_names() {
        for (path, text, names) in [
            (
                "Cargo.toml",
                "[package]\nname = 'x'\n[target.'cfg(unix)'.dev-dependencies]\na = '1'\nb.path = 'b'",
                "a b",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['A>=1']\noptional-dependencies.x = ['b[c]']",
                "a b",
            ),
            ("web/package.json", r#"{"name": "x", "devDependencies": {"@a/b": "1"}}"#, "@a/b"),
            ("requirements/dev.txt", "# tools\n-r base.txt\nruff==1\n", "ruff"),
            (
                "go.mod",
                "module x.y/z\ngo 1.22\nrequire a.b/c v1\nrequire (\n\td.e/f v2\n)",
                "a.b/c d.e/f",
            ),
            ("Gemfile", "source 'x'\n  gem \"rake\", '1'", "rake"),
        ] {
            assert_eq!(Vec::from_iter(reader_of(path).unwrap()(text)).join(" "), names, "{path}");
        }
    }
}
