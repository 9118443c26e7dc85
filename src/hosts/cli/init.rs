//! `init`: a commented `planloom.toml`.

use std::{fs, io::Write, path::Path};

use serde_json::json;

use crate::{
    domain::error::{Error, Result},
    hosts::console::Console,
    system::git::Repository,
};

/// A file, what it must hold, and the test command that this points to. The first that fits is taken.
const SIGNS: [(&str, &str, &str); 13] = [
    ("Cargo.toml", "[workspace]", "cargo test --workspace"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("uv.lock", "pytest", "uv run pytest"),
    ("pytest.ini", "", "python3 -m pytest"),
    ("pyproject.toml", "", "python3 -m pytest"),
    ("setup.py", "", "python3 -m pytest"),
    ("conftest.py", "", "python3 -m pytest"),
    ("tests/conftest.py", "", "python3 -m pytest"),
    ("requirements.txt", "pytest", "python3 -m pytest"),
    ("requirements-dev.txt", "pytest", "python3 -m pytest"),
    ("package.json", "\"test\"", "npm test"),
    ("Makefile", "test:", "make test"),
];

/// What `npm init` writes in place of a test command.
const PLACEHOLDER: &str = "no test specified";

const REST: &str = r#"
# Who carries out a step that has no `shell:` line: claude, codex or gemini.
# agent = "claude"

# Readies each worktree, which starts without your ignored files.
# setup = "npm install"

# How many independent steps may run side by side.
# jobs = 2

# Rules that every step is told to keep.
# invariant = ["Add no dependency"]
"#;

pub(super) async fn run(console: &Console) -> Result<()> {
    let repository = Repository::discover(Path::new(".")).await?;
    let fits = |(file, sign, _): &&(&str, &str, &str)| {
        fs::read_to_string(repository.root().join(file))
            .is_ok_and(|text| text.contains(sign) && !text.contains(PLACEHOLDER))
    };
    let test = SIGNS.iter().find(fits).map(|(.., command)| *command);
    let line = test.map_or_else(
        || "# test = \"make test\"".to_owned(),
        |command| format!("test = {command:?}"),
    );
    let text = format!(
        "# Each setting has the name of its flag: see `planloom run --help`.\n\n# Judges a plan before it may be applied.\n{line}\n{REST}"
    );
    let path = repository.root().join("planloom.toml");
    if path.exists() {
        return Err(Error::validation(format!("{} is already there", path.display()))
            .with_hint("edit it, then run `planloom doctor`"));
    }
    fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(Error::io("write", &path))?;
    let found = test.map_or_else(
        || "no test command was found, so set one there".to_owned(),
        |command| format!("the test command is `{command}`"),
    );
    console.answer(
        || json!({ "path": path.to_string_lossy(), "test": test }),
        || vec![format!("Wrote {}; {found}", path.display()), "Next: planloom doctor".to_owned()],
    );
    Ok(())
}
