//! Tells a Rust file's tests from its code.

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
