//! What the checks that make runs of their own have in common.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
};

use globset::{GlobBuilder, GlobMatcher};

use super::super::judge::Judge;
use crate::domain::error::{Error, Result};

/// A pytest plugin for one run. It leaves what it finds in its own folder.
pub(super) struct Plugin {
    pub folder: PathBuf,
}

impl Plugin {
    /// Puts `source` in a fresh folder, beside the log of the run called `run`.
    pub(super) fn install(judge: &Judge<'_>, run: &str, source: &str) -> Result<Self> {
        let folder = judge.files.join(format!("{run}-plugin"));
        let install = || {
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            let package = folder.join("planloom_check-0.dist-info");
            fs::create_dir_all(&package)?;
            fs::write(package.join("METADATA"), "Name: planloom_check\nVersion: 0\n")?;
            let entry = "[pytest11]\nplanloom_check = planloom_check\n";
            fs::write(package.join("entry_points.txt"), entry)?;
            fs::write(folder.join("planloom_check.py"), source)?;
            path::absolute(&folder)
        };
        Ok(Self { folder: install().map_err(Error::io("write in", &folder))? })
    }

    /// The variable that makes a run load it.
    pub(super) fn env(&self) -> Vec<(String, OsString)> {
        vec![("PLANLOOM_PLUGIN".into(), self.folder.clone().into())]
    }
}

pub(super) fn glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    let pattern = pattern.trim_start_matches("./");
    Ok(GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher())
}

/// The files under `root` that match, each with the time at which it last changed.
pub(super) fn find(root: &Path, glob: &GlobMatcher) -> BTreeMap<PathBuf, (i64, i64)> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            if kind.is_dir() && !path.ends_with(".git") && !path.ends_with("node_modules") {
                folders.push(path);
            } else if kind.is_file()
                && path.strip_prefix(root).is_ok_and(|path| glob.is_match(path))
                && let Ok(file) = entry.metadata()
            {
                found.insert(path, (file.ctime(), file.ctime_nsec()));
            }
        }
    }
    found
}

/// The lines of a file, read one at a time.
pub(super) fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let lines = io::BufRead::split(io::BufReader::new(fs::File::open(path)?), b'\n');
    Ok(lines.map(|line| Ok(String::from_utf8_lossy(&line?).into_owned())))
}

/// Each line of a Rust file, and whether it belongs to an item that is only for tests.
///
/// An item ends where both its braces and its indentation say so, since a string can fool either.
pub(super) fn rust_lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut item = None;
    text.lines().map(move |line| {
        let code = line.trim();
        let indent = line.len() - line.trim_start().len();
        let marks = ["#[cfg(test)]", "#[cfg(all(test", "#[test]", "::test]", "::test("];
        if code.starts_with("#[") && marks.iter().any(|mark| code.contains(mark)) {
            item.get_or_insert((indent, 0));
        }
        let Some((start, depth)) = &mut item else { return (line, false) };
        *depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        if *depth <= 0 && indent <= *start && code.ends_with(['}', ';']) {
            item = None;
        }
        (line, true)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_after_a_test_item_is_code() {
        let text =
            "#[cfg(test)]\nmod more;\nfn a() {}\n#[test]\nfn t() {\n    \"}\";\n}\nfn b() {}";
        let code: Vec<_> = rust_lines(text).filter(|(_, is_test)| !is_test).collect();
        assert_eq!(code, [("fn a() {}", false), ("fn b() {}", false)]);
    }
}
