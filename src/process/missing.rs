//! Reads from a shell's errors what a command could not find.

use std::path::Path;

const SHELL_ERRORS: [&str; 6] = [
    "not found",
    "command not found",
    "No such file",
    "Permission denied",
    "cannot execute",
    "Is a directory",
];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];
const SCRIPT_ENDINGS: [&str; 6] = [".sh", ".bash", ".py", ".js", ".pl", ".rb"];
/// A program in one of these is installed, and no step writes it.
const INSTALLED: [&str; 3] = ["node_modules/", ".venv/", "venv/"];

/// Whether a `command` that exited with 126 or 127 lacked a script in `tree`, as against a program.
///
/// A missing script is the step's fault, and a missing program is the environment's.
pub(crate) fn lacked_own_script(command: &str, output: &str, tree: &Path) -> bool {
    let first = command.split_whitespace().next().unwrap_or_default();
    let starts_with_script = first.starts_with("./") && is_in_tree(first, tree);
    // With its errors thrown away, only the command itself can tell.
    let names_script =
        || command.split_whitespace().any(|it| it.starts_with("./") || is_script(it));
    starts_with_script || error_is_about_own_script(output, tree).unwrap_or_else(names_script)
}

/// Whether a hook says that a program is missing. Hooks often exit with 1 for that.
pub(crate) fn hook_lacked_program(output: &str, tree: &Path) -> bool {
    let reports_missing = |line: &&str| {
        let has_line_number = line.split(": ").any(|part| part.parse::<u32>().is_ok());
        line.ends_with(": command not found")
            || (line.ends_with(": not found") && has_line_number)
            || line.contains("` not found")
            || line.contains("No module named pre_commit")
    };
    output
        .lines()
        .filter(reports_missing)
        .any(|line| error_is_about_own_script(line, tree) != Some(true))
}

/// Reads the last line such as `sh: 1: ./new.sh: not found`, if there is one.
fn error_is_about_own_script(output: &str, tree: &Path) -> Option<bool> {
    output.lines().rev().find_map(|line| {
        let parts: Vec<_> = line.split(": ").collect();
        let is_shell_error = |part: &&str| SHELL_ERRORS.iter().any(|it| part.starts_with(it));
        let at = parts.iter().position(is_shell_error)?;
        let subject = parts[..at].last()?.trim_matches(['\'', '"', '‘', '’']);
        let name = subject.rsplit(['\'', '‘']).next()?;
        let reporter = parts[0].rsplit('/').next()?;
        // A shell searches PATH for a program, and opens a script that it is given by name.
        let was_opened = SHELLS.contains(&reporter) && !parts[at].ends_with("not found");
        Some(if name.contains('/') {
            is_in_tree(name, tree)
        } else {
            was_opened || is_script(name)
        })
    })
}

fn is_in_tree(name: &str, tree: &Path) -> bool {
    let path = Path::new(name);
    (path.is_relative() || path.starts_with(tree)) && !INSTALLED.iter().any(|it| name.contains(it))
}

fn is_script(name: &str) -> bool {
    SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_of_the_tree_is_told_from_a_program() {
        for (command, output, is_own) in [
            ("cd x && ./new", "sh: 1: ./new: not found", true),
            ("bash new", "bash: new: No such file or directory", true),
            ("make", "/bin/sh: line 1: bin/new: Permission denied", true),
            ("env ./new", "env: ‘./new’: No such file or directory", true),
            ("timeout 9 x/y", "timeout: failed to run command 'x/y': No such file", true),
            ("$PWD/new", "sh: 1: /tree/new: not found", true),
            ("bash new.sh 2>&-", "", true),
            ("lint new.sh", "sh: 1: lint: not found", false),
            ("bash new.sh", "new.sh: line 2: jq: command not found", false),
            ("env lint", "env: 'lint': No such file or directory", false),
            ("/opt/lint", "sh: 1: /opt/lint: not found", false),
            ("./.venv/bin/ruff", "sh: 1: ./.venv/bin/ruff: not found", false),
        ] {
            assert_eq!(lacked_own_script(command, output, Path::new("/tree")), is_own, "{command}");
        }
    }
}
