//! The variables in a `.env` file, as they are written. Nothing is expanded, and no line is an error.

use std::path::Path;

/// Whether a file of this name holds variables: `.env`, `.env.local`, `prod.env` or `.envrc`.
pub(crate) fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || name.ends_with(".env")
}

/// Each name and value.
pub(crate) fn variables(text: &str) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let is_comment = line.trim_start().starts_with('#');
        let assignment = if is_comment { None } else { line.split_once('=') };
        let Some((left, right)) = assignment else {
            rest = next;
            continue;
        };
        // A value in quotes may run over several lines.
        let onwards = rest[left.len() + 1..].trim_start_matches([' ', '\t']);
        let unquoted = right.split(" #").next().unwrap_or(right).trim();
        let (value, after) = quoted(onwards).unwrap_or((unquoted, next));
        let name = left.split_whitespace().last().unwrap_or_default();
        variables.push((name.to_owned(), value.to_owned()));
        rest = after;
    }
    variables
}

/// What is between the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| ['"', '\'', '`'].contains(first))?;
    let inside = &text[1..];
    let mut ends = inside.match_indices(quote).map(|(end, _)| end);
    let end = ends.find(|end| !inside[..*end].ends_with('\\'))?;
    Some((&inside[..end], &inside[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        let text =
            "# A=note\r\nexport B = two words # why\r\nC=\"a\nb\" # c\nD='$x#y'\nE=\"open\nF=";
        let read: Vec<_> =
            variables(text).iter().map(|(name, it)| format!("{name}:{it}")).collect();
        assert_eq!(read, ["B:two words", "C:a\nb", "D:$x#y", "E:\"open", "F:"]);
    }
}
