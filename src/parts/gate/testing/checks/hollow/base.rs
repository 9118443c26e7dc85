//! The first try: the new tests on the base's code.

use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

use super::super::{
    super::{
        files::{find, glob, lines},
        judge::Comparison,
        touched::Kind,
    },
    rust::rust_lines,
};
use crate::domain::error::{Error, Result};

/// What runners print when a test fails for want of a name, a file or a body, in lower case.
const ABSENCES: [&str; 18] = [
    "importerror",
    "modulenotfounderror",
    "attributeerror",
    "nameerror",
    "nomethoderror",
    "referenceerror",
    "syntaxerror",
    "typeerror",
    "cannot find module",
    "cannot find package",
    "failed to load url",
    "command not found",
    "no such file",
    "notimplemented",
    "not implemented",
    "not yet implemented",
    "couldn't compile the test",
    "[build failed]",
];

/// Gives the base, which is in `root`, the change's tests and settings.
pub(super) async fn graft(comparison: &Comparison<'_>, root: &Path) -> Result<()> {
    for path in &comparison.changed {
        let content = match Kind::of(path) {
            Kind::Other => continue,
            Kind::Rust => {
                let [Some(old), Some(new)] = comparison.sides(path).await? else { continue };
                let code = rust_lines(&old).filter(|(_, is_test)| !is_test);
                let tests = rust_lines(&new).filter(|(_, is_test)| *is_test);
                Some(
                    code.chain(tests).flat_map(|(line, _)| [line, "\n"]).collect::<String>().into(),
                )
            }
            _ => comparison.judge.changesets.read(&comparison.change.output, path).await?,
        };
        replace(root, Path::new(path), content).map_err(Error::io("write in", root))?;
    }
    Ok(())
}

/// Removes whatever is in the way, so that nothing is written through a link.
fn replace(root: &Path, path: &Path, content: Option<Vec<u8>>) -> io::Result<()> {
    let (mut at, file) = (root.to_owned(), root.join(path));
    for part in path {
        at.push(part);
        match fs::symlink_metadata(&at) {
            Ok(found) if !found.is_dir() => fs::remove_file(&at)?,
            Ok(_) if at == file && content.is_some() => fs::remove_dir_all(&at)?,
            _ => {}
        }
    }
    let Some(content) = content else { return Ok(()) };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&file, &content)?;
    let mode = if content.starts_with(b"#!") { 0o755 } else { 0o644 };
    fs::set_permissions(&file, fs::Permissions::from_mode(mode))
}

/// Whether a run's log or reports speak of something that the base lacks.
///
/// They do not reliably say for which test, so then none of its failures is proof.
pub(super) fn shows_absence(log: &Path, root: &Path, junit: Option<&str>) -> bool {
    let reports = [(&*log.with_extension(""), Some("**/*.{xml,json,jsonl}")), (root, junit)]
        .map(|(folder, pattern)| Some(find(folder, &glob(pattern?).ok()?).into_keys()));
    let is_absence = |line: io::Result<String>| {
        let Ok(line) = line.map(|line| line.to_lowercase()) else { return true };
        ABSENCES.iter().any(|mark| line.contains(mark))
    };
    let mut files = reports.into_iter().flatten().flatten().chain([log.to_owned()]);
    files.any(|file| lines(&file).map_or(true, |mut lines| lines.any(is_absence)))
}
