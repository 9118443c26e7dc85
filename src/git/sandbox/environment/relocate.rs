//! Turns paths that lead into one folder into paths that lead into another.

use std::path::{Component, Path, PathBuf};

#[derive(Debug, Clone)]
pub(super) struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Relocation {
    /// Where `path` lies after the move, if it is in the folder that moves.
    pub(super) fn path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.to.join(path.strip_prefix(&self.from).ok()?))
    }

    /// `text` with each mention of the folder replaced. A path that is under `except` stays.
    pub(super) fn text(&self, text: &str, except: Option<&Path>) -> String {
        let from = self.from.to_string_lossy();
        let except = except.filter(|except| except.starts_with(&self.from));
        let except = except.map(Path::to_string_lossy);
        let mut moved = String::new();
        let mut copied = 0;
        for (start, _) in text.match_indices(&*from) {
            let rest = &text[start..];
            let is_excepted = except.as_ref().is_some_and(|except| starts_with_path(rest, except));
            let is_start = !text[..start].ends_with(is_in_a_name);
            if is_start && starts_with_path(rest, &from) && !is_excepted {
                moved += &text[copied..start];
                moved += &self.to.to_string_lossy();
                copied = start + from.len();
            }
        }
        moved + &text[copied..]
    }

    /// What the copy of the link at `link`, which holds `target`, must hold.
    pub(super) fn link(&self, link: &Path, target: PathBuf) -> PathBuf {
        let resolved = without_dots(&link.parent().unwrap_or(link).join(&target));
        match self.path(&resolved) {
            Some(_) if target.is_relative() && !self.climbs_out(link, &target) => target,
            Some(moved) => moved,
            None => resolved,
        }
    }

    /// Whether `target` leaves the folder on its way, as `../../project/lib` does.
    fn climbs_out(&self, link: &Path, target: &Path) -> bool {
        let steps_up = target.components().take_while(|part| *part == Component::ParentDir).count();
        !link.ancestors().nth(steps_up + 1).is_some_and(|top| top.starts_with(&self.from))
    }
}

/// Whether `text` starts with the whole of `path`, and not with a longer name.
fn starts_with_path(text: &str, path: &str) -> bool {
    text.strip_prefix(path).is_some_and(|rest| !rest.starts_with(is_in_a_name))
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || "._-".contains(letter)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation() -> Relocation {
        Relocation { from: "/home/shop".into(), to: "/work".into() }
    }

    #[test]
    fn only_whole_paths_move() {
        let text = "'/home/shop/src' /home/shop /home/shopping /old/home/shop /home/shop/.venv/src";
        assert_eq!(
            relocation().text(text, Some("/home/shop/.venv".as_ref())),
            "'/work/src' /work /home/shopping /old/home/shop /home/shop/.venv/src"
        );
    }

    #[test]
    fn a_link_never_leads_back() {
        for (target, copied) in [
            ("../packages/a", "../packages/a"),
            ("/home/shop/packages/a", "/work/packages/a"),
            ("../../shop/packages/a", "/work/packages/a"),
            ("../../library", "/home/library"),
            ("/opt/a", "/opt/a"),
        ] {
            let link = Path::new("/home/shop/node_modules/a");
            assert_eq!(relocation().link(link, target.into()), Path::new(copied));
        }
    }
}
