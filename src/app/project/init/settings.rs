//! The new `planloom.toml`.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    recipes::{Recipe, recipes_for},
    trial::{Trial, ignored_files},
};
use crate::{
    Error, Repository, Result,
    app::{App, config::PROJECT_FILE},
};

const OTHER_SETTINGS: &str = r#"
# Who carries out a step that has no `shell:` line: claude, codex or gemini.
# agent = "claude"

# Have a second agent review each step, and then the whole change.
# review = true
# reviewer = "codex"

# How many independent steps may run side by side.
# jobs = 2

# Rules that every step is told to keep.
# invariant = ["Add no dependency"]
"#;

pub(crate) struct Initialized {
    /// The file that was written.
    pub path: PathBuf,
    /// There is none if no test command was found.
    pub trial: Option<Trial>,
}

impl App {
    /// Writes the settings of the current folder's repository.
    pub(crate) async fn init() -> Result<Initialized> {
        let repository = Repository::discover(Path::new(".")).await?;
        let path = repository.root().join(PROJECT_FILE);
        if path.exists() {
            return Err(Error::validation(format!("{} is already there", path.display()))
                .with_hint("edit it, then run `planloom doctor`"));
        }
        let recipes = recipes_for(repository.root(), &ignored_files(&repository).await?);
        let trial = Trial::best_of(&repository, recipes).await?;
        let recipe = trial.as_ref().map(|trial| &trial.recipe);
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(settings(recipe).as_bytes()))
            .map_err(Error::io("write", &path))?;
        Ok(Initialized { path, trial })
    }
}

fn settings(recipe: Option<&Recipe>) -> String {
    let line = |key: &str, value: Option<&String>, example: &str| match value {
        Some(value) => format!("{key} = {}", toml::Value::from(value.as_str())),
        None => format!("# {key} = {example:?}"),
    };
    let test = line("test", recipe.map(|recipe| &recipe.test), "make test");
    let setup = line("setup", recipe.and_then(|recipe| recipe.setup.as_ref()), "npm install");
    format!(
        "# Each setting has the name of its flag: see `planloom run --help`.\n\n\
        # Judges a plan before it may be applied.\n{test}\n\n\
        # Readies each worktree, which starts as a fresh clone with your installed packages.\n{setup}\n{OTHER_SETTINGS}"
    )
}
