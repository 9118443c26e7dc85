//! Trees in memory, merged a whole file at a time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError},
};

use async_trait::async_trait;

use super::{ChangesetStore, Replay};
use crate::plan::{
    error::{Error, ErrorKind, Result},
    id::{Digest, PlanId, TreeId},
    record::{Changeset, Revision},
};

type Files = BTreeMap<String, Vec<u8>>;

/// A [`ChangesetStore`] that lasts as long as the process. Two changes to one file conflict.
#[derive(Debug)]
pub struct MemoryChangesetStore {
    base: TreeId,
    trees: Mutex<HashMap<TreeId, Arc<Files>>>,
}

impl Default for MemoryChangesetStore {
    fn default() -> Self {
        Self::new(Files::new())
    }
}

impl MemoryChangesetStore {
    /// A store whose plans start from these files, by their paths.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Self {
        let base = tree_id(&files);
        Self { trees: Mutex::new(HashMap::from([(base.clone(), Arc::new(files))])), base }
    }

    /// The files of `tree`.
    pub fn files(&self, tree: &TreeId) -> Result<Arc<BTreeMap<String, Vec<u8>>>> {
        let trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        trees.get(tree).cloned().ok_or_else(|| {
            Error::new(ErrorKind::Environment, format!("tree {tree} is not in memory")).with_hint(
                "changesets in memory do not survive a restart; use a durable ChangesetStore",
            )
        })
    }

    /// Keeps these files as a tree.
    pub fn insert(&self, files: BTreeMap<String, Vec<u8>>) -> TreeId {
        let tree = tree_id(&files);
        self.trees
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(tree.clone(), Arc::new(files));
        tree
    }

    /// The files before the change, and after it.
    fn sides(&self, changeset: &Changeset) -> Result<(Arc<Files>, Arc<Files>)> {
        Ok((self.files(&changeset.input)?, self.files(&changeset.output)?))
    }
}

fn tree_id(files: &Files) -> TreeId {
    Digest::of(files).as_str().into()
}

fn changed_paths<'a>(old: &'a Files, new: &'a Files) -> BTreeSet<&'a String> {
    old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect()
}

#[async_trait]
impl ChangesetStore for MemoryChangesetStore {
    async fn tip(&self, target: Option<&str>) -> Result<(String, Revision)> {
        let name = target.unwrap_or("main").to_owned();
        Ok((name, Revision::new(self.base.as_str(), self.base.clone())))
    }

    async fn replay(&self, changeset: &Changeset, onto: &TreeId) -> Result<Replay> {
        let (old, new) = self.sides(changeset)?;
        let mut merged = Files::clone(&*self.files(onto)?);
        let mut conflicts = Vec::new();
        for path in changed_paths(&old, &new) {
            let current = merged.get(path);
            if current != old.get(path) && current != new.get(path) {
                conflicts.push(path.clone());
            }
            match new.get(path) {
                Some(content) => merged.insert(path.clone(), content.clone()),
                None => merged.remove(path),
            };
        }
        Ok(if conflicts.is_empty() {
            Replay::Clean(self.insert(merged))
        } else {
            Replay::Conflict(conflicts)
        })
    }

    async fn paths(&self, changeset: &Changeset) -> Result<Vec<String>> {
        let (old, new) = self.sides(changeset)?;
        Ok(changed_paths(&old, &new).into_iter().cloned().collect())
    }

    async fn list(&self, tree: &TreeId) -> Result<Vec<String>> {
        Ok(self.files(tree)?.keys().cloned().collect())
    }

    async fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.files(tree)?.get(path).cloned())
    }

    async fn write(&self, tree: &TreeId, path: &str, content: Option<&[u8]>) -> Result<TreeId> {
        let mut files = Files::clone(&*self.files(tree)?);
        match content {
            Some(content) => files.insert(path.to_owned(), content.to_vec()),
            None => files.remove(path),
        };
        Ok(self.insert(files))
    }

    /// Shows each changed file whole, as it was and as it is.
    async fn diff(&self, changeset: &Changeset) -> Result<Vec<u8>> {
        let (old, new) = self.sides(changeset)?;
        let mut patch = String::new();
        for path in changed_paths(&old, &new) {
            patch += &format!("--- a/{path}\n+++ b/{path}\n");
            for (sign, files) in [('-', &old), ('+', &new)] {
                let text = String::from_utf8_lossy(files.get(path).map_or(&[], Vec::as_slice));
                patch.extend(text.lines().map(|line| format!("{sign}{line}\n")));
            }
        }
        Ok(patch.into_bytes())
    }

    async fn commit(
        &self,
        _: PlanId,
        base: &Revision,
        line: &[(TreeId, String)],
    ) -> Result<Revision> {
        Ok(line.iter().fold(base.clone(), |parent, (tree, message)| {
            Revision::new(Digest::of(&(parent.commit, tree, message)).as_str(), tree.clone())
        }))
    }

    /// Nothing is ever removed, so there is nothing to pin against.
    async fn pin(&self, _: PlanId, _: &TreeId) -> Result<()> {
        Ok(())
    }
}
