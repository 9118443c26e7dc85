//! `init`: a commented `planloom.toml`, with a test command that has been tried.

mod recipes;
mod trial;

use std::{fs, io::Write, path::Path};

use serde_json::json;

use self::{recipes::Recipe, trial::Trial};
use crate::{
    app::{config::PROJECT_FILE, console::Console, view::last_lines, wire},
    git::repository::Repository,
    plan::error::{Error, Result},
};

const REST: &str = r#"
# Who carries out a step that has no `shell:` line: claude, codex or gemini.
# agent = "claude"

# How many independent steps may run side by side.
# jobs = 2

# Rules that every step is told to keep.
# invariant = ["Add no dependency"]
"#;

pub(super) async fn run(console: &Console) -> Result<()> {
    let repository = Repository::discover(Path::new(".")).await?;
    let path = repository.root().join(PROJECT_FILE);
    if path.exists() {
        return Err(Error::validation(format!("{} is already there", path.display()))
            .with_hint("edit it, then run `planloom doctor`"));
    }
    let recipes = recipes::for_project(repository.root(), &trial::ignored(&repository).await?);
    let trial = Trial::best_of(&repository, recipes).await?;
    let recipe = trial.as_ref().map(|trial| &trial.recipe);
    fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(settings(recipe).as_bytes()))
        .map_err(Error::io("write", &path))?;
    let document = || {
        json!({
            "path": path.to_string_lossy(),
            "test": recipe.map(|recipe| &recipe.test),
            "setup": recipe.and_then(|recipe| recipe.setup.as_ref()),
            "included": trial.as_ref().map_or(&[][..], |trial| &trial.included),
            "gate": trial.as_ref().and_then(|trial| trial.verdict.as_ref()).map(wire::gate),
        })
    };
    console.answer(document, || explanation(&path, trial.as_ref()));
    Ok(())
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
        # Readies each worktree, which starts as a fresh clone with your installed packages.\n{setup}\n{REST}"
    )
}

fn explanation(path: &Path, trial: Option<&Trial>) -> Vec<String> {
    let wrote = format!("Wrote {}", path.display());
    let next = "Next: planloom doctor".to_owned();
    let Some(Trial { recipe, verdict, included, unseen }) = trial else {
        return vec![format!("{wrote}; no test command was found, so set one there"), next];
    };
    let mut lines = vec![format!("{wrote}; the test command is `{}`", recipe.test)];
    lines
        .extend(recipe.setup.iter().map(|setup| format!("Each worktree is set up with `{setup}`")));
    if !included.is_empty() {
        let files = included.join(", ");
        lines.push(format!(
            "Added to .worktreeinclude, since the tests need what git ignores: {files}"
        ));
    }
    let Some(verdict) = verdict else {
        lines.extend(["It was not tried, since there is no commit yet".to_owned(), next]);
        return lines;
    };
    lines.push(format!("The gate {}", verdict.headline()));
    if let Some(cause) = verdict.cause() {
        lines.extend(last_lines(&verdict.output));
        if !unseen.is_empty() {
            lines.push(format!(
                "The output names {}, which git ignores, so a worktree lacks it: make it in `setup`, or list it in .worktreeinclude",
                unseen.join(", ")
            ));
        }
        lines.push(format!("Remedy: {}", cause.remedy));
    }
    lines.push(next);
    lines
}
