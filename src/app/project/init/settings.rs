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
    Error, PlanSpec, Repository, Result,
    app::{
        App,
        config::{Layers, Options, PROJECT_FILE, ProjectFile},
        remedy::hint_of,
        sandbox,
    },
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

const TESTS_NEED_MORE: &str = "the tests do worse inside it; `planloom gate --sandbox` shows why, \
    and `allow-write` lets them write another folder";

pub(crate) struct Initialized {
    /// The file that was written.
    pub path: PathBuf,
    /// There is none if no test command was found.
    pub trial: Option<Trial>,
    /// Why the sandbox was left off, if it was.
    pub why_no_sandbox: Option<String>,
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
        let mut why_no_sandbox = sandbox_fault(&repository).await?;
        let trial = Trial::best_of(&repository, recipes, why_no_sandbox.is_none()).await?;
        if why_no_sandbox.is_none() && trial.as_ref().is_some_and(|trial| !trial.is_sandboxed) {
            why_no_sandbox = Some(TESTS_NEED_MORE.to_owned());
        }
        let recipe = trial.as_ref().map(|trial| &trial.recipe);
        let text = settings(recipe, why_no_sandbox.is_none());
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::io("write", &path))?;
        Ok(Initialized { path, trial, why_no_sandbox })
    }
}

/// Why the sandbox cannot start here, if it cannot. The user's own config may name a wrapper.
async fn sandbox_fault(repository: &Repository) -> Result<Option<String>> {
    let mut spec = PlanSpec::default();
    Layers::load(repository.root(), &ProjectFile::default(), Options::default())?
        .apply(&mut spec.goal, &mut spec.settings);
    let fault = sandbox::try_out(repository, &spec.settings.sandbox).await.err();
    Ok(fault.map(|error| format!("{error}; {}", hint_of(&error))))
}

fn settings(recipe: Option<&Recipe>, is_sandboxed: bool) -> String {
    let line = |key: &str, value: Option<&String>, example: &str| match value {
        Some(value) => format!("{key} = {}", toml::Value::from(value.as_str())),
        None => format!("# {key} = {example:?}"),
    };
    let test = line("test", recipe.map(|recipe| &recipe.test), "make test");
    let setup = line("setup", recipe.and_then(|recipe| recipe.setup.as_ref()), "npm install");
    let sandbox = if is_sandboxed { "sandbox = true" } else { "# sandbox = true" };
    format!(
        "# Each setting has the name of its flag: see `planloom run --help`.\n\n\
        # Judges a plan before it may be applied.\n{test}\n\n\
        # Readies each worktree, which starts as a fresh clone with your installed packages.\n{setup}\n\n\
        # Commands can write little but their worktree, so the agent may run any of them.\n{sandbox}\n{OTHER_SETTINGS}"
    )
}
