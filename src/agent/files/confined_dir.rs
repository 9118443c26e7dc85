//! A folder that paths cannot leave.

use std::{
    io::{self, ErrorKind::NotFound},
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};

/// The largest file that is read, edited or searched.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// The checks here refuse `.git` and give clear errors. `Dir` itself confines paths, even in a race.
pub(super) struct ConfinedDir(pub(super) Dir);

impl ConfinedDir {
    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(folder, ambient_authority()).map(Self)
    }

    /// `path`, if it is in the folder, out of `.git`, and neither a link nor behind one.
    pub(super) fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let path = self.entry(path)?;
        self.refuse_link(&path)?;
        Ok(path)
    }

    /// Like [`Self::resolve`], but `path` may itself be a link.
    pub(super) fn entry(&self, path: &str) -> io::Result<PathBuf> {
        let mut reached = PathBuf::from(".");
        for part in Path::new(path).components() {
            match part {
                Component::CurDir => {}
                Component::Normal(name) if is_git(&name.to_string_lossy()) => {
                    return Err(io::Error::other(".git is off limits"));
                }
                Component::Normal(name) => {
                    self.refuse_link(&reached)?;
                    reached.push(name);
                }
                _ => return Err(io::Error::other("a path must be relative, with no `..`")),
            }
        }
        Ok(reached)
    }

    fn refuse_link(&self, path: &Path) -> io::Result<()> {
        match self.0.symlink_metadata(path) {
            Ok(found) if found.is_symlink() => Err(io::Error::other(format!(
                "{} is a symbolic link to {}, and links are not followed",
                path.display(),
                self.0.read_link_contents(path)?.display()
            ))),
            Err(cause) if cause.kind() != NotFound => Err(cause),
            _ => Ok(()),
        }
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<String> {
        match self.0.metadata(path)? {
            found if !found.is_file() => Err(io::Error::other("it is not a file")),
            found if found.len() > MAX_FILE_BYTES => {
                Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)))
            }
            _ => self.0.read_to_string(path),
        }
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        // Opening a named pipe would never return.
        if self.0.metadata(path).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a file"));
        }
        if let Some(folder) = path.parent() {
            self.0.create_dir_all(folder)?;
        }
        self.0.write(path, text)
    }

    /// The names in a folder, in order. A folder's name ends in `/`.
    pub(super) fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.0.read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !is_git(&name) {
                names.push(if entry.file_type()?.is_dir() { name + "/" } else { name });
            }
        }
        names.sort();
        Ok(names)
    }
}

/// Whether some file system would take `name` for `.git`.
fn is_git(name: &str) -> bool {
    let is_invisible = |char: &char| matches!(char, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let visible: String = name.chars().filter(|char| !is_invisible(char)).collect();
    matches!(visible.trim_end_matches(['.', ' ']).to_ascii_lowercase().as_str(), ".git" | "git~1")
}
