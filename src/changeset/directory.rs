//! Temporary folders for trees that are kept in memory.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{
    MemoryChangesetStore,
    sandbox::{Purpose, Sandbox, Workspace},
};
use crate::plan::{
    error::{Error, ErrorKind, Result},
    id::TreeId,
};

/// A [`Sandbox`] for a [`MemoryChangesetStore`]. It carries plain files, without modes or links.
#[derive(Debug)]
pub struct DirectorySandbox {
    root: PathBuf,
    trees: Arc<MemoryChangesetStore>,
}

impl DirectorySandbox {
    /// Makes a new folder under `root` for each attempt, and removes it afterwards.
    pub fn new(root: impl Into<PathBuf>, trees: Arc<MemoryChangesetStore>) -> Self {
        Self { root: root.into(), trees }
    }

    fn write(&self, files: &BTreeMap<String, Vec<u8>>) -> io::Result<TempDir> {
        fs::create_dir_all(&self.root)?;
        let folder = TempDir::new_in(&self.root)?;
        for (name, content) in files {
            if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other(format!("{name} leads out of the sandbox")));
            }
            let path = folder.path().join(name);
            if let Some(parent) = path.parent() {
                fs::create_dir_all(parent)?;
            }
            fs::write(path, content)?;
        }
        Ok(folder)
    }
}

#[async_trait]
impl Sandbox for DirectorySandbox {
    fn root(&self) -> &Path {
        &self.root
    }

    async fn open(&self, tree: &TreeId, _: Purpose) -> Result<Box<dyn Workspace>> {
        let files = self.trees.files(tree)?;
        let folder = self.write(&files).map_err(Error::io("write in", &self.root))?;
        Ok(Box::new(Directory { folder, files, trees: Arc::clone(&self.trees) }))
    }
}

struct Directory {
    folder: TempDir,
    /// What it was opened with.
    files: Arc<BTreeMap<String, Vec<u8>>>,
    trees: Arc<MemoryChangesetStore>,
}

impl Directory {
    fn read(&self) -> io::Result<BTreeMap<String, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(self.root()).min_depth(1) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                continue;
            }
            let path = entry.path().strip_prefix(self.root()).map_err(io::Error::other)?;
            let name = match path.to_str() {
                Some(name) if entry.file_type().is_file() => name.to_owned(),
                _ => {
                    let message = format!("{path:?} is not a plain file with a UTF-8 name");
                    return Err(io::Error::other(message));
                }
            };
            files.insert(name, fs::read(entry.path())?);
        }
        Ok(files)
    }
}

#[async_trait]
impl Workspace for Directory {
    fn root(&self) -> &Path {
        self.folder.path()
    }

    async fn rewritten(&self) -> Result<Vec<String>> {
        let differs = |(name, content): &(&String, &Vec<u8>)| {
            !fs::read(self.root().join(name)).is_ok_and(|now| now == **content)
        };
        Ok(self.files.iter().filter(differs).map(|(name, _)| name.clone()).collect())
    }

    async fn snapshot(&mut self) -> Result<TreeId> {
        let files = self
            .read()
            .map_err(|cause| Error::caused(ErrorKind::Actor, "cannot keep the files", cause))?;
        Ok(self.trees.insert(files))
    }
}
