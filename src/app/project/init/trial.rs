//! Tries the gate on the project as it is, and mends what a fresh worktree lacks.

use std::{fs, path::Path};

use super::recipes::Recipe;
use crate::{
    Error, Judgement, PlanSpec, Repository, Result, Verdict,
    app::{
        config::{GateOptions, Layers, ProjectFile, SandboxOptions},
        notes::note,
        project::gate::{judge, working_tree},
    },
    git::repository::{fields, text},
};

/// One missing file can hide the next, so this many rounds of them are looked for.
const ROUNDS: usize = 4;

/// Files with these endings are imported by their bare names.
const MODULES: [&str; 7] = ["py", "so", "js", "cjs", "mjs", "ts", "rs"];

/// What any test's output may name, though no test lacks it.
const ALWAYS_THERE: [&str; 7] =
    ["node_modules", "target", ".venv", "venv", ".tox", "__pycache__", ".pytest_cache"];

pub(crate) struct Trial {
    pub recipe: Recipe,
    /// Whether it was made in the sandbox.
    pub is_sandboxed: bool,
    /// There is none in a repository with no commit.
    pub verdict: Option<Verdict>,
    /// The files that were added to `.worktreeinclude`.
    pub included: Vec<String>,
    /// The ignored files and folders that the output names, and that were not brought.
    pub missing: Vec<String>,
}

impl Trial {
    /// The best trial of `recipes`. If `has_sandbox` it is made in that, unless the tests do better outside.
    pub(super) async fn best_of(
        repository: &Repository,
        recipes: Vec<Recipe>,
        has_sandbox: bool,
    ) -> Result<Option<Self>> {
        if repository.resolve("HEAD").await.is_err() {
            return Ok(recipes.into_iter().next().map(|it| Self::untried(it, has_sandbox)));
        }
        let Some(trial) = Self::first_measured(repository, recipes, has_sandbox).await? else {
            return Ok(None);
        };
        if !has_sandbox || trial.judgement() == Judgement::Passed {
            return Ok(Some(trial));
        }
        note("the tests did not pass in the sandbox, so they are tried outside it");
        let outside = Self::run(repository, trial.recipe.clone(), false).await?;
        if outside.judgement() == Judgement::CouldNotMeasure
            || outside.judgement() == trial.judgement()
        {
            return Ok(Some(trial));
        }
        Ok(Some(Self { included: trial.included, ..outside }))
    }

    /// The first of `recipes` that the gate can measure, or else the first.
    async fn first_measured(
        repository: &Repository,
        recipes: Vec<Recipe>,
        is_sandboxed: bool,
    ) -> Result<Option<Self>> {
        let mut first = None;
        for recipe in recipes {
            let trial = Self::of(repository, recipe, is_sandboxed).await?;
            if trial.judgement() != Judgement::CouldNotMeasure {
                return Ok(Some(trial));
            }
            first.get_or_insert(trial);
        }
        Ok(first)
    }

    fn untried(recipe: Recipe, is_sandboxed: bool) -> Self {
        Self { recipe, is_sandboxed, verdict: None, included: Vec::new(), missing: Vec::new() }
    }

    fn judgement(&self) -> Judgement {
        self.verdict.as_ref().map_or(Judgement::CouldNotMeasure, Verdict::judgement)
    }

    async fn of(repository: &Repository, recipe: Recipe, is_sandboxed: bool) -> Result<Self> {
        let plain = Self::run(repository, recipe, is_sandboxed).await?;
        let list = repository.root().join(".worktreeinclude");
        let original = fs::read(&list).ok();
        let mended = plain.mended(repository, &list).await;
        if let Ok(Some(mended)) = mended {
            return Ok(mended);
        }
        // What did not help is taken back.
        match original {
            Some(original) => fs::write(&list, original).map_err(Error::io("write", &list))?,
            None => _ = fs::remove_file(&list),
        }
        mended.map(|_| plain)
    }

    /// A better trial, with generated files added to `list` or with the project built first.
    async fn mended(&self, repository: &Repository, list: &Path) -> Result<Option<Self>> {
        let mut recipe = self.recipe.clone();
        let mut included = Vec::new();
        let mut missing = self.missing.clone();
        if self.judgement() == Judgement::Passed {
            return Ok(None);
        }
        for _ in 0..ROUNDS {
            // Secrets are for the user to hand over. A folder is build output, which must be made anew.
            missing.retain(|name| {
                !name.ends_with('/') && !name.contains(".env") && !included.contains(name)
            });
            if !missing.is_empty() {
                append_lines(list, &missing)?;
                included.append(&mut missing);
            } else if let Some(build) = recipe.build.take() {
                recipe.setup =
                    Some(recipe.setup.map_or(build.clone(), |setup| format!("{setup} && {build}")));
            } else {
                break;
            }
            let trial = Self::run(repository, recipe.clone(), self.is_sandboxed).await?;
            let is_newly_measured =
                trial.judgement() == Judgement::Failed && self.judgement() != Judgement::Failed;
            if trial.judgement() == Judgement::Passed
                || (is_newly_measured && trial.missing.is_empty())
            {
                return Ok(Some(Self { included, ..trial }));
            }
            missing = trial.missing;
        }
        Ok(None)
    }

    async fn run(repository: &Repository, recipe: Recipe, is_sandboxed: bool) -> Result<Self> {
        let setup = recipe.setup.as_ref().map(|setup| format!(", after `{setup}`"));
        note(format!("trying `{}`{}", recipe.test, setup.unwrap_or_default()));
        let options = GateOptions {
            test: Some(recipe.test.clone()),
            setup: recipe.setup.clone(),
            sandbox: SandboxOptions { sandbox: Some(is_sandboxed), ..SandboxOptions::default() },
            ..GateOptions::default()
        };
        let mut spec = PlanSpec::default();
        Layers::load(repository.root(), &ProjectFile::default(), options.into())?
            .apply(&mut spec.goal, &mut spec.settings);
        let files = working_tree(repository).await?;
        let verdict = judge(repository.clone(), spec, files.clone(), files).await?;
        let mut missing = Vec::new();
        if verdict.judgement() != Judgement::Passed {
            let said = format!("{}\n{}", verdict.details(), verdict.output);
            missing = ignored_files(repository).await?;
            missing.retain(|path| is_named_in(&said, path));
        }
        Ok(Self { verdict: Some(verdict), missing, ..Self::untried(recipe, is_sandboxed) })
    }
}

/// The checkout's ignored files. A folder, which ends in a slash, stands for all that is in it.
pub(super) async fn ignored_files(repository: &Repository) -> Result<Vec<String>> {
    let list = repository
        .git()
        .subcommand("ls-files -z --others --ignored --exclude-standard --directory");
    let is_always_there = |path: &String| path.split('/').any(|part| ALWAYS_THERE.contains(&part));
    Ok(fields(&list.run().await?).map(text).filter(|path| !is_always_there(path)).collect())
}

fn is_named_in(output: &str, path: &str) -> bool {
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
    let is_module = name.rsplit_once('.').is_some_and(|(_, ending)| MODULES.contains(&ending));
    let word = if is_module { name.split('.').next().unwrap_or(name) } else { name };
    let is_in_a_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |(at, _): (usize, &str)| {
        !output[..at].ends_with(is_in_a_word)
            && !output[at + word.len()..].starts_with(is_in_a_word)
    };
    !word.is_empty() && output.match_indices(word).any(stands_alone)
}

fn append_lines(list: &Path, files: &[String]) -> Result<()> {
    let mut content = fs::read(list).unwrap_or_default();
    if !content.is_empty() && !content.ends_with(b"\n") {
        content.push(b'\n');
    }
    for file in files {
        let literal =
            file.replace('\\', "\\\\").replace('[', "\\[").replace('*', "\\*").replace('?', "\\?");
        content.extend(format!("/{literal}\n").bytes());
    }
    fs::write(list, content).map_err(Error::io("write", list))
}
