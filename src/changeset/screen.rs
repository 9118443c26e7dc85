//! What must not be kept or land: secrets, and files that are too large.

use std::fmt;

use super::{ChangesetStore, sandbox::Sandbox};
use crate::{
    plan::{
        error::{Error, Result},
        id::TreeId,
        record::{Changeset, Settings},
        secrets::Secrets,
        text::listed,
    },
    store::secrets,
};

const LARGEST_FILE: u64 = 50_000_000;

/// The secrets of a plan that starts from `base`. A value that the base holds already is none.
pub(crate) async fn known_secrets(
    sandbox: &dyn Sandbox,
    changesets: &dyn ChangesetStore,
    base: &TreeId,
) -> Result<Secrets> {
    not_in(base, &possible_secrets(sandbox).await?, changesets).await
}

/// Refuses `text`, which is about to be stored, if it holds a known secret. `what` names it.
pub(crate) async fn refuse_secrets(
    sandbox: &dyn Sandbox,
    changesets: &dyn ChangesetStore,
    base: &TreeId,
    what: &str,
    text: &str,
) -> Result<()> {
    let found = possible_secrets(sandbox).await?.found_in(text.as_bytes());
    match not_in(base, &found, changesets).await?.name() {
        None => Ok(()),
        Some(name) => Err(Error::validation(format!(
            "{what} holds the secret value of {name}, and would be stored"
        ))
        .with_hint("name the variable in place of its value, or unset it if it is no secret")),
    }
}

async fn possible_secrets(sandbox: &dyn Sandbox) -> Result<Secrets> {
    Ok(Secrets::among([secrets::inherited(), sandbox.copied_variables().await?].concat()))
}

async fn not_in(tree: &TreeId, all: &Secrets, changesets: &dyn ChangesetStore) -> Result<Secrets> {
    if all.is_empty() {
        return Ok(all.clone());
    }
    Ok(all.without(&changesets.texts_held(tree, &all.values()).await?))
}

/// Looks at the files that a changeset writes.
pub(crate) struct Screen<'a> {
    pub changesets: &'a dyn ChangesetStore,
    pub secrets: &'a Secrets,
    pub settings: &'a Settings,
}

/// A file that may not land.
pub(crate) struct Barred {
    path: String,
    /// The secrets in it. With none, it is too large.
    secrets: Secrets,
}

impl fmt::Display for Barred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.secrets.name() {
            Some(name) => {
                write!(
                    f,
                    "{} holds the secret value of {name}",
                    self.secrets.hide(self.path.as_bytes())
                )
            }
            None => write!(f, "{} is over {} MB", self.path, LARGEST_FILE / 1_000_000),
        }
    }
}

impl Barred {
    /// What somebody who wrote these files is told, and the hint.
    pub(crate) fn explain(files: &[Self]) -> (String, &'static str) {
        let message = format!("the change may not land: {}", listed(files));
        (message, "leave that out, or accept the file with --allow-file GLOB")
    }
}

impl Screen<'_> {
    /// The files to which `changeset` adds a secret, or that it makes too large.
    pub(crate) async fn barred(&self, changeset: &Changeset) -> Result<Vec<Barred>> {
        if changeset.is_empty() {
            return Ok(Vec::new());
        }
        let mut suspects = Vec::new();
        let mut look = |path: &str, content: Option<&[u8]>| {
            let mut secrets = self.secrets.found_in(path.as_bytes());
            if secrets.is_empty() {
                secrets = self.secrets.found_in(content.unwrap_or_default());
            }
            if content.is_none() || !secrets.is_empty() {
                suspects.push(Barred { path: path.to_owned(), secrets });
            }
        };
        self.changesets.visit_written(changeset, LARGEST_FILE, &mut look).await?;

        let mut barred = Vec::new();
        for file in suspects.into_iter().filter(|file| !self.settings.allows_file(&file.path)) {
            let old = self.changesets.read(&changeset.input, &file.path).await?.unwrap_or_default();
            let was_so_already = if file.secrets.is_empty() {
                old.len() as u64 > LARGEST_FILE
            } else {
                file.secrets.found_in(&old).values() == file.secrets.values()
            };
            if !was_so_already {
                barred.push(file);
            }
        }
        Ok(barred)
    }

    /// Refuses a person's `changeset` that has a barred file.
    pub(crate) async fn refuse(&self, changeset: &Changeset) -> Result<()> {
        let barred = self.barred(changeset).await?;
        if barred.is_empty() {
            return Ok(());
        }
        let (message, hint) = Barred::explain(&barred);
        Err(Error::validation(message).with_hint(hint))
    }

    /// The output of `changeset`, with the `barred` files as they are in its input.
    pub(crate) async fn without(&self, changeset: &Changeset, barred: &[Barred]) -> Result<TreeId> {
        let Changeset { input, output } = changeset;
        let mut tree = output.clone();
        for file in barred {
            let old = self.changesets.read(input, &file.path).await?;
            tree = self.changesets.write(&tree, &file.path, old.as_deref()).await?;
        }
        // A file whose name is not text cannot be put back by name, so then nothing is kept.
        let is_clean = barred.is_empty()
            || self.barred(&Changeset::new(input.clone(), tree.clone())).await?.is_empty();
        Ok(if is_clean { tree } else { input.clone() })
    }
}
