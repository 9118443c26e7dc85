//! What must not be kept or land: secrets, and files that are too large.

use std::fmt;

use super::{ChangesetStore, sandbox::Sandbox};
use crate::{
    plan::{
        error::{Error, Result},
        id::TreeId,
        record::{Changeset, Settings},
        remedy::Remedy,
        secrets::Secrets,
        text::listed,
    },
    store::secrets,
};

const LARGEST_FILE: u64 = 50_000_000;

/// The secrets of a plan that starts from `base`. A value that is in the base's files is public, so it is left out.
pub(crate) async fn known_secrets(
    sandbox: &dyn Sandbox,
    changesets: &dyn ChangesetStore,
    base: &TreeId,
) -> Result<Secrets> {
    without_public(&possible_secrets(sandbox).await?, base, changesets).await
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
    match without_public(&found, base, changesets).await?.name() {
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

/// `all`, less the values that some file in `tree` holds.
async fn without_public(
    all: &Secrets,
    tree: &TreeId,
    changesets: &dyn ChangesetStore,
) -> Result<Secrets> {
    if all.is_empty() {
        return Ok(all.clone());
    }
    Ok(all.without(&changesets.texts_held(tree, &all.values()).await?))
}

/// Looks at the files that a changeset writes.
pub(crate) struct FileGuard<'a> {
    pub changesets: &'a dyn ChangesetStore,
    pub secrets: &'a Secrets,
    pub settings: &'a Settings,
}

/// A file that may not land.
pub(crate) struct RejectedFile {
    path: String,
    /// The secrets in it. With none, it is too large.
    secrets: Secrets,
}

impl fmt::Display for RejectedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.secrets.name() {
            Some(name) => {
                let path = self.secrets.hide(self.path.as_bytes());
                write!(f, "{path} holds the secret value of {name}")
            }
            None => write!(f, "{} is over {} MB", self.path, LARGEST_FILE / 1_000_000),
        }
    }
}

impl RejectedFile {
    /// The message for whoever wrote these files.
    pub(crate) fn explain(files: &[Self]) -> String {
        format!("the change may not land: {}", listed(files))
    }
}

impl FileGuard<'_> {
    /// The files to which `changeset` adds a secret, or that it makes too large.
    pub(crate) async fn barred(&self, changeset: &Changeset) -> Result<Vec<RejectedFile>> {
        if changeset.is_empty() {
            return Ok(Vec::new());
        }
        let mut suspects = Vec::new();
        let mut inspect = |path: &str, content: Option<&[u8]>| {
            let mut secrets = self.secrets.found_in(path.as_bytes());
            if secrets.is_empty() {
                secrets = self.secrets.found_in(content.unwrap_or_default());
            }
            if content.is_none() || !secrets.is_empty() {
                suspects.push(RejectedFile { path: path.to_owned(), secrets });
            }
        };
        self.changesets.visit_written(changeset, LARGEST_FILE, &mut inspect).await?;

        let mut barred = Vec::new();
        for file in suspects.into_iter().filter(|file| !self.settings.allows_file(&file.path)) {
            let old = self.changesets.read(&changeset.input, &file.path).await?.unwrap_or_default();
            let predates_change = if file.secrets.is_empty() {
                old.len() as u64 > LARGEST_FILE
            } else {
                file.secrets.found_in(&old).values() == file.secrets.values()
            };
            if !predates_change {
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
        Err(Error::validation(RejectedFile::explain(&barred)).with_remedy(Remedy::AllowFile))
    }

    /// The output of `changeset`, with the `barred` files as they are in its input.
    pub(crate) async fn without(
        &self,
        changeset: &Changeset,
        barred: &[RejectedFile],
    ) -> Result<TreeId> {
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
