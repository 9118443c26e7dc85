//! The repository that an agent finds in its worktree. planloom writes it, and never reads it.
//!
//! A linked worktree would share the user's stash, branches and settings. This one borrows only
//! their objects. It is written file by file, which costs far less than `git init`.

use std::{fs, io, os::unix::ffi::OsStrExt, path::Path};

use super::files::{blocking, remove};
use crate::{
    domain::{
        error::{Error, Result},
        id::TreeId,
    },
    system::git::Repository,
};

/// Lets an agent commit with no identity or key, and starts nothing in the background.
const CONFIG: &str = "\
[user]\nname = planloom\nemail = planloom@localhost
[commit]\ngpgSign = false
[tag]\ngpgSign = false
[gc]\nauto = 0
[maintenance]\nauto = false
[core]\nfsmonitor = false
";
const SHA256: &str = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n";

/// What decides where history ends, and how files are ignored and converted.
const COPIED: [&str; 3] = ["shallow", "info/exclude", "info/attributes"];

/// What its one branch holds.
pub(super) enum Head {
    /// These files, as one commit on top of the user's `HEAD`.
    Tree(TreeId),
    /// This very commit, as a submodule must.
    Commit(String),
}

impl Head {
    pub(super) fn id(&self) -> &str {
        match self {
            Self::Tree(tree) => tree.as_str(),
            Self::Commit(commit) => commit,
        }
    }
}

/// Makes `git_dir` afresh, at `head` and with the user's tags.
pub(super) async fn create(user: &Repository, git_dir: &Path, head: &Head) -> Result<()> {
    let config = [CONFIG, if head.id().len() == 64 { SHA256 } else { "" }].concat();
    let (from, to) = (user.common_dir().to_owned(), git_dir.to_owned());
    let (refs, ()) = tokio::try_join!(
        user.git().verb("show-ref --head --tags").answer(),
        blocking(git_dir, move || lay_out(&from, &to, &config)),
    )?;
    let refs = refs.unwrap_or_default();
    let parent = refs.lines().find_map(|row| row.strip_suffix(" HEAD"));
    let git = user.git().env("GIT_OBJECT_DIRECTORY", git_dir.join("objects"));
    let commit = match head {
        Head::Tree(tree) => git.scratch_commit(tree, parent).await?,
        Head::Commit(commit) => commit.clone(),
    };

    let mut packed = format!("{commit} refs/heads/planloom\n");
    for tag in refs.lines().filter(|row| !row.ends_with(" HEAD")) {
        packed.extend([tag, "\n"]);
    }
    fs::write(git_dir.join("packed-refs"), packed).map_err(Error::io("write in", git_dir))
}

fn lay_out(user: &Path, git_dir: &Path, config: &str) -> io::Result<()> {
    remove(git_dir)?;
    for folder in ["objects/info", "refs", "info"] {
        fs::create_dir_all(git_dir.join(folder))?;
    }
    fs::write(git_dir.join("HEAD"), "ref: refs/heads/planloom\n")?;
    fs::write(git_dir.join("config"), config)?;
    fs::write(git_dir.join("objects/info/alternates"), one_line(&user.join("objects")))?;
    for name in COPIED.into_iter().filter(|name| user.join(name).exists()) {
        fs::copy(user.join(name), git_dir.join(name))?;
    }
    Ok(())
}

/// Quotes `path` only if it holds a newline: `git clone` misreads a quoted alternate.
fn one_line(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_bytes();
    if !bytes.contains(&b'\n') {
        return [bytes, b"\n"].concat();
    }
    let octal: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{octal}\"\n").into_bytes()
}
