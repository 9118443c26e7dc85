//! The user's own wrapper, which is told the rules and must enforce them itself.

use std::{ffi::OsString, path::PathBuf};

use super::rules::Rules;

pub(super) const ADVICE: &str = "the wrapper must run its arguments in the current folder, and let \
    them write there; name it by an absolute path, or put it on PATH";

/// Runs the command `$2`, with the folders `$1` first on `PATH`. A container keeps its own behind them.
const WITH_PATH: &str = r#"PATH=${1:+$1:}$PATH; export PATH; exec /bin/sh -c -- "$2" sh"#;

/// The program and arguments that run `command` behind `prefix`.
///
/// The `variables` are among the arguments, so a container gets them too. The wrapper itself does
/// not get them, or it would look for its programs in the worktree, where a step can write.
pub(super) fn words(
    prefix: &str,
    command: &str,
    variables: &[(String, OsString)],
) -> Vec<OsString> {
    let script = format!("{} \"$@\"", prefix.trim());
    let mut words = Vec::from(["/bin/sh", "-c", "--", &script, "sh", "env"].map(OsString::from));
    let mut path = OsString::new();
    for (name, value) in variables {
        if name == "PATH" {
            path.clone_from(value);
        } else {
            let mut assignment = OsString::from(format!("{name}="));
            assignment.push(value);
            words.push(assignment);
        }
    }
    words.extend(["/bin/sh", "-c", WITH_PATH, "sh"].map(OsString::from));
    words.extend([path, command.into()]);
    words
}

/// The rules, as variables that hold one path to a line.
pub(super) fn variables(rules: &Rules) -> Vec<(String, OsString)> {
    let writable = [&rules.writable[..], &rules.allowed[..]].concat();
    vec![
        ("PLANLOOM_WRITABLE".to_owned(), lines(&writable)),
        ("PLANLOOM_READ_ONLY".to_owned(), lines(&rules.read_only)),
        ("PLANLOOM_HIDDEN".to_owned(), lines(&rules.hidden)),
    ]
}

fn lines(paths: &[PathBuf]) -> OsString {
    Vec::from_iter(paths.iter().map(|path| path.as_os_str())).join("\n".as_ref())
}
