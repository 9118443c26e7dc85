//! Paths that depend on the user's home folder and variables.

use std::{
    env,
    path::{Path, PathBuf},
};

/// The absolute path that `pattern` stands for here, if any.
///
/// As in a shell, it may start with `~`, `${NAME}` or `${NAME:-default}`.
pub(crate) fn expand(pattern: &str) -> Option<PathBuf> {
    let path = if let Some(rest) = pattern.strip_prefix("~/") {
        below(&env::home_dir()?, rest)
    } else if let Some(braced) = pattern.strip_prefix("${") {
        let (variable, rest) = braced.split_once('}')?;
        let (name, default) = variable.split_once(":-").unwrap_or((variable, ""));
        match env::var_os(name) {
            Some(value) if !value.is_empty() => below(Path::new(&value), rest),
            _ => below(&expand(default)?, rest),
        }
    } else {
        PathBuf::from(pattern)
    };
    path.is_absolute().then_some(path)
}

fn below(folder: &Path, rest: &str) -> PathBuf {
    folder.join(rest.trim_start_matches('/')).components().collect()
}

/// The real paths of those that exist. A mount on a link would cover nothing.
pub(super) fn existing(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_follows_the_home_folder_and_the_variables() {
        let home = env::home_dir().unwrap();
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert_eq!(expand("~/a"), Some(home.join("a")));
        assert_eq!(expand("${CARGO_MANIFEST_DIR:-~/a}/b"), Some(manifest.join("b")));
        assert_eq!(expand("${PLANLOOM_UNSET:-~/a}/b"), Some(home.join("a/b")));
        assert_eq!(expand("${PLANLOOM_UNSET}/b"), None);
        assert_eq!(expand("${CARGO_PKG_NAME}"), None);
        assert_eq!(expand("${unclosed"), None);
    }
}
