//! Git, through its command line, which honours the user's filters and attributes.

mod blobs;
mod branch;
mod command;
pub(crate) mod lfs;
mod merge;
mod objects;
#[cfg(feature = "cli")]
mod remote;
#[cfg(feature = "cli")]
mod worktree;

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

#[cfg(feature = "cli")]
pub(crate) use self::{blobs::BATCH_BYTES, remote::Remote};
pub(crate) use self::{
    branch::Branch,
    command::{Git, Output, fields, text},
    objects::{Entry, PathChange, listing},
};
use crate::{
    plan::error::{Error, ErrorKind, Result},
    process::wait_for_lock,
    store::private,
};

const OLDEST_GIT: Version = (2, 39);

type Version = (u32, u32);

/// Settings that keep a private index complete, in one file, and true to what is on disk.
const PRIVATE_INDEX: &[&str] = &[
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
];

/// Settings that show names as they are, and take a large file for binary without reading it.
pub(crate) const READABLE_DIFF: &[&str] = &["core.quotePath=false", "core.bigFileThreshold=16m"];

/// A git repository, seen from one of its checkouts.
#[derive(Debug, Clone)]
pub struct Repository {
    root: Arc<Path>,
    git_dir: Arc<Path>,
    common_dir: Arc<Path>,
    /// Stands in for the checkout's own index.
    index: Option<Arc<Path>>,
    version: Version,
}

impl Repository {
    /// The repository whose checkout holds `dir`.
    ///
    /// # Errors
    ///
    /// [`Validation`](ErrorKind::Validation) if there is none, or it is bare.
    /// [`Environment`](ErrorKind::Environment) if git is missing, or older than 2.39.
    pub async fn discover(dir: &Path) -> Result<Self> {
        // One call each, since a path may hold a newline and rev-parse has no `-z`.
        let (version, root, git_dir, common_dir) = tokio::join!(
            Git::at(Path::new("/")).subcommand("version").line(),
            locate(dir, "--show-toplevel"),
            locate(dir, "--git-dir"),
            locate(dir, "--git-common-dir"),
        );
        let version = check_version(&version?)?;
        let found =
            Self { root: root?, git_dir: git_dir?, common_dir: common_dir?, index: None, version };
        private::restrict(&found.common_dir.join("planloom"));
        Ok(found)
    }

    /// Makes `dir` a new repository, with its files as the one commit on `main`.
    #[cfg(feature = "cli")]
    pub(crate) async fn init(dir: &Path) -> Result<Self> {
        Git::at(dir).subcommand("init --quiet --template= --initial-branch=main").run().await?;
        let new = Self::discover(dir).await?;
        new.git().settings(&["core.excludesFile=/dev/null"]).subcommand("add --all").run().await?;
        let commit = new.git().subcommand("commit --quiet --no-gpg-sign --allow-empty --file=-");
        commit.by_planloom().input(b"Start the project\n").run().await?;
        Ok(new)
    }

    /// The top folder of the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory that all of the repository's checkouts share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The paths of the checkout's staged, unstaged and untracked work. This writes nothing.
    ///
    /// # Errors
    ///
    /// [`Environment`](ErrorKind::Environment) if git fails.
    pub async fn uncommitted(&self) -> Result<Vec<String>> {
        let status =
            self.git().subcommand("status --porcelain -z --no-renames --untracked-files=all");
        let status = status.run().await?;
        let mut paths: Vec<_> = fields(&status).filter_map(|row| row.get(3..)).map(text).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The folder of the user's hooks.
    pub(crate) async fn hooks_folder(&self) -> Result<PathBuf> {
        // The pattern passes over planloom's own setting, which switches hooks off.
        let own = self.git().subcommand("config --type=path --get core.hooksPath !^/dev/null$");
        Ok(match own.answer().await? {
            Some(folder) => self.root.join(folder),
            None => self.common_dir.join("hooks"),
        })
    }

    /// The hook that `git commit` would run here, if there is one.
    pub(crate) async fn pre_commit_hook(&self) -> Result<Option<PathBuf>> {
        let hook = self.hooks_folder().await?.join("pre-commit");
        let is_executable =
            hook.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        Ok(is_executable.then_some(hook))
    }

    /// Whether the user's setting `name` is true.
    pub(crate) async fn is_set(&self, name: &str) -> Result<bool> {
        let value =
            self.git_on(&self.root).subcommand("config --type=bool").arg(name).answer().await?;
        Ok(value.as_deref() == Some("true"))
    }

    /// The user's settings whose names match the regular expression `names`, in rising order of precedence.
    pub(crate) async fn settings_like(&self, names: &str) -> Result<Vec<(String, String)>> {
        let list = self.git_on(&self.root).subcommand("config -z --get-regexp").arg(names);
        let list = list.answer().await?.unwrap_or_default();
        // A name with no value is a switch that is on.
        let entries =
            list.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
        Ok(entries.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    /// Whether this is the checkout's own index, as against one that stands in for it.
    pub(crate) fn has_own_index(&self) -> bool {
        self.index.is_none()
    }

    /// Waits for the lock of this name, which all the repository's checkouts share.
    /// It is held until the file is dropped.
    pub(crate) async fn lock(&self, name: &str) -> Result<File> {
        let path = self.common_dir.join("planloom").join(name).with_extension("lock");
        wait_for_lock(&path).await.map_err(Error::io("lock", &path))
    }

    /// The submodule at `path` in the checkout, if the user has initialised it.
    pub(crate) async fn submodule(&self, path: &Path) -> Result<Option<Self>> {
        let root = self.root.join(path);
        if !root.join(".git").exists() {
            return Ok(None);
        }
        let (git_dir, common_dir) =
            tokio::try_join!(locate(&root, "--git-dir"), locate(&root, "--git-common-dir"))?;
        // From a `.git` that is no repository, git goes on up to this one.
        if git_dir == self.git_dir {
            return Ok(None);
        }
        Ok(Some(Self {
            root: root.into(),
            git_dir,
            common_dir,
            index: None,
            version: self.version,
        }))
    }

    /// The git directory of this checkout alone.
    pub(crate) fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Git, on the user's checkout and index.
    pub(crate) fn git<'a>(&self) -> Git<'a> {
        match &self.index {
            Some(index) => self.git_with_index(&self.root, index),
            None => self.git_on(&self.root),
        }
    }

    /// Git with this repository's objects and filters, on the files in `folder` and a private index.
    pub(crate) fn git_with_index<'a>(&self, folder: &Path, index: &Path) -> Git<'a> {
        self.git_on(folder).settings(PRIVATE_INDEX).env("GIT_INDEX_FILE", index)
    }

    fn git_on<'a>(&self, folder: &Path) -> Git<'a> {
        Git::at(folder).arg("--git-dir").arg(&*self.git_dir).arg("--work-tree").arg(folder)
    }
}

/// Copies an index with its modification time. Git rereads any file that is as new as its index.
pub(crate) fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = File::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// A path as git printed it.
pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

async fn locate(dir: &Path, what: &str) -> Result<Arc<Path>> {
    let found =
        Git::at(dir).subcommand("rev-parse --path-format=absolute").arg(what).output().await?;
    match found.stdout.strip_suffix(b"\n") {
        Some(line) if found.status.success() => Ok(path(line).into()),
        _ => {
            let dir = dir.display();
            let cause = found.stderr.trim_start_matches("fatal: ");
            Err(Error::validation(format!("{dir} is not in a git repository's checkout: {cause}"))
                .with_hint("go to a checkout (not a bare repository), or make one with `git init`"))
        }
    }
}

fn check_version(banner: &str) -> Result<Version> {
    let mut numbers = banner.trim_start_matches("git version ").split('.').map(str::parse);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major)), Some(Ok(minor))) if (major, minor) >= OLDEST_GIT => Ok((major, minor)),
        _ => Err(Error::new(ErrorKind::Environment, format!("{banner} is too old"))
            .with_hint(format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1))),
    }
}

#[cfg(test)]
mod tests;
