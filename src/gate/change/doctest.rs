//! The examples in a Python file's docstrings.

use std::{collections::BTreeMap, ops::Range};

/// Where each docstring's text is, by the name of its owner and how many of that name came before.
type Docstrings<'a> = BTreeMap<(&'a str, usize), Range<usize>>;

/// The docstrings that hold examples.
pub(super) fn tests_of(text: &str) -> String {
    let all = docstrings(text).into_values().map(|range| &text[range]);
    all.filter(|docstring| has_examples(docstring)).collect()
}

/// `code`, with the docstrings of `tests` wherever either has examples.
pub(super) fn with_tests_of(code: &str, tests: &str) -> String {
    let sources = docstrings(tests);
    let mut own = Vec::from_iter(docstrings(code));
    own.sort_by_key(|(_, range)| range.start);
    let mut combined = code.to_owned();
    for (owner, range) in own.into_iter().rev() {
        let Some(source) = sources.get(&owner).map(|source| &tests[source.clone()]) else {
            continue;
        };
        if has_examples(source) || has_examples(&code[range.clone()]) {
            combined.replace_range(range, source);
        }
    }
    combined
}

fn has_examples(docstring: &str) -> bool {
    docstring.contains(">>>")
}

/// Takes the first triple-quoted string that starts a line after a `def`, a `class` or the file's start.
fn docstrings(text: &str) -> Docstrings<'_> {
    let mut found = Docstrings::new();
    let mut owner = Some("");
    let mut at = 0;
    while let Some(line) = text[at..].split_inclusive('\n').next() {
        let code = line.trim_start();
        let literal = code.trim_start_matches(['r', 'u']);
        let quotes = ["\"\"\"", "'''"].into_iter().find(|quotes| literal.starts_with(quotes));
        let start = at + line.len() - literal.len();
        at += line.len();
        if let Some(name) =
            ["def ", "async def ", "class "].iter().find_map(|it| code.strip_prefix(it))
        {
            owner = name.split(['(', ':', '[']).next();
        } else if let Some(quotes) = quotes
            && let Some(name) = owner.take()
            && let Some(length) = text[start + 3..].find(quotes)
        {
            at = start + length + 6;
            let earlier = found.range((name, 0)..(name, usize::MAX)).count();
            found.insert((name, earlier), start..at);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_are_taken_and_code_stays() {
        let file = |example, result| {
            format!(
                "def one():\n    r'''Gives one.\n\n    >>> one()\n    {example}\n    '''\n    return {result}\n"
            )
        };
        assert_eq!(with_tests_of(&file(2, 2), &file(1, 1)), file(1, 2));
        assert_eq!(tests_of(&file(1, 2)), tests_of(&file(1, 1)));
        assert_eq!(tests_of("def one():\n    '''No example.'''\n"), "");
    }
}
