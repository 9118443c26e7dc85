//! The repository that an agent finds in its worktree. planloom reads only its index.
//!
//! A linked worktree would share the user's stash, branches and settings. This one borrows only
//! their objects. It is written file by file, which costs far less than `git init`.

use std::{fs, io, os::unix::ffi::OsStrExt, path::Path};

use super::{
    disk::Disk,
    files::{blocking, remove},
    history,
};
use crate::{
    git::repository::Repository,
    plan::{
        error::{Error, Result},
        id::TreeId,
        record::Ancestry,
    },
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

/// The user's settings that decide how files are read, written and checked, and where missing objects come from.
const INHERITED: &str = r"^(filter\.|hooks?\.|secrets\.|diff\..+\.|merge\..+\.|remote\..+\.(url|promisor)$|extensions\.partialclone$|core\.(autocrlf|eol|symlinks|precomposeunicode|attributesfile|excludesfile|whitespace)$)";

/// What decides where history ends, and how files are ignored and converted.
const COPIED: [&str; 3] = ["shallow", "info/exclude", "info/attributes"];

/// What its one branch holds.
pub(super) enum BranchContent {
    /// These files: on top of the earlier steps, or else as one commit on the user's `HEAD`.
    Tree(TreeId),
    /// This very commit, as a submodule must.
    Commit(String),
}

impl BranchContent {
    pub(super) fn id(&self) -> &str {
        match self {
            Self::Tree(tree) => tree.as_str(),
            Self::Commit(commit) => commit,
        }
    }
}

/// Makes `git_dir` afresh, at `head` and with the user's tags.
pub(super) async fn create(
    user: &Repository,
    git_dir: &Path,
    head: &BranchContent,
    ancestry: Option<&Ancestry>,
    disk: Disk,
) -> Result<()> {
    let (refs, settings) = tokio::try_join!(
        user.git().subcommand("show-ref --head --tags").answer(),
        user.settings_like(INHERITED),
    )?;
    let mut config = [CONFIG, if head.id().len() == 64 { SHA256 } else { "" }].concat();
    let of_disk = disk.settings().into_iter().filter_map(|setting| setting.split_once('='));
    config.extend(of_disk.map(|(name, value)| config_entry(name, value)));
    config += &inherited(user, &settings);
    let from = user.common_dir().to_owned();
    let to = git_dir.to_owned();
    blocking(git_dir, move || write_git_dir(&from, &to, &config)).await?;
    let refs = refs.unwrap_or_default();
    let parent = refs.lines().find_map(|row| row.strip_suffix(" HEAD"));
    let git = user.git().env("GIT_OBJECT_DIRECTORY", git_dir.join("objects"));
    let branch = |commit: &str| format!("{commit} refs/heads/planloom\n");
    let mut packed = match (head, ancestry) {
        (BranchContent::Tree(tree), Some(ancestry)) => {
            history::write(git_dir, ancestry, tree).await?;
            String::new()
        }
        (BranchContent::Tree(tree), None) => branch(&git.scratch_commit(tree, parent).await?),
        (BranchContent::Commit(commit), _) => branch(commit),
    };
    for tag in refs.lines().filter(|row| !row.ends_with(" HEAD")) {
        packed.extend([tag, "\n"]);
    }
    fs::write(git_dir.join("packed-refs"), packed).map_err(Error::io("write in", git_dir))
}

/// The lines of config that carry over the user's `settings`.
fn inherited(user: &Repository, settings: &[(String, String)]) -> String {
    let mut config = String::new();
    for (name, value) in settings {
        if let Some(remote) = name.strip_suffix(".url").and_then(|it| it.strip_prefix("remote.")) {
            if is_promisor(remote, settings) {
                config += &promisor(user, remote, value);
            }
        } else if is_filter_command(name) && !value.is_empty() {
            config += &config_entry(name, &in_repository(user, value));
        } else if !name.starts_with("remote.") && !name.starts_with("extensions.") {
            config += &config_entry(name, value);
        }
    }
    config
}

fn is_promisor(remote: &str, settings: &[(String, String)]) -> bool {
    settings.iter().any(|(name, value)| {
        (*name == format!("remote.{remote}.promisor") && value == "true")
            || (name == "extensions.partialclone" && value == remote)
    })
}

/// A remote that missing objects are fetched from, and that nothing can be pushed to.
fn promisor(user: &Repository, remote: &str, url: &str) -> String {
    let is_path = !url.contains(':');
    let url = if is_path { user.root().join(url).display().to_string() } else { url.to_owned() };
    let entries = [("url", url.as_str()), ("pushurl", "/dev/null"), ("promisor", "true")];
    entries.map(|(key, value)| config_entry(&format!("remote.{remote}.{key}"), value)).concat()
}

/// LFS finds the user's objects through the alternates, and wants its settings just as it wrote them.
fn is_filter_command(name: &str) -> bool {
    let is_command =
        [".clean", ".smudge", ".process", ".textconv"].iter().any(|it| name.ends_with(it));
    is_command && !name.starts_with("filter.lfs.")
}

/// `command`, run as if in the user's repository, where a filter such as git-crypt keeps its key.
fn in_repository(user: &Repository, command: &str) -> String {
    let git_dir = user.git_dir().to_string_lossy();
    let git_dir = shlex::try_quote(&git_dir).unwrap_or_default();
    format!("export GIT_DIR={git_dir} GIT_WORK_TREE=\"$PWD\"; {command}")
}

/// `section.key` or `section.subsection.key`, and its value, as a config file has them.
fn config_entry(name: &str, value: &str) -> String {
    let quoted = |text: &str| {
        let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        format!("\"{escaped}\"")
    };
    let (prefix, key) = name.rsplit_once('.').unwrap_or(("core", name));
    let header = match prefix.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => prefix.to_owned(),
    };
    format!("[{header}]\n{key} = {}\n", quoted(value))
}

fn write_git_dir(user: &Path, git_dir: &Path, config: &str) -> io::Result<()> {
    remove(git_dir)?;
    for folder in ["refs", "info"] {
        fs::create_dir_all(git_dir.join(folder))?;
    }
    fs::write(git_dir.join("HEAD"), "ref: refs/heads/planloom\n")?;
    fs::write(git_dir.join("config"), config)?;
    borrow_objects(user, &git_dir.join("objects"))?;
    for name in COPIED.into_iter().filter(|name| user.join(name).exists()) {
        fs::copy(user.join(name), git_dir.join(name))?;
    }
    Ok(())
}

/// Makes `objects` a store that can also read those in the `user`'s git directory.
pub(super) fn borrow_objects(user: &Path, objects: &Path) -> io::Result<()> {
    fs::create_dir_all(objects.join("info"))?;
    fs::write(objects.join("info/alternates"), alternates_line(&user.join("objects")))
}

/// Whether `git_dir` is still the repository that planloom made, and not one that a step has made in its place.
pub(super) fn is_planlooms(git_dir: &Path) -> bool {
    git_dir.join("objects/info/alternates").exists()
}

/// Quotes `path` only if it holds a newline: `git clone` misreads a quoted alternate.
fn alternates_line(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_bytes();
    if !bytes.contains(&b'\n') {
        return [bytes, b"\n"].concat();
    }
    let octal: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{octal}\"\n").into_bytes()
}
