//! Finds the new name of a test that was renamed or moved.

use std::collections::{BTreeMap, HashMap};

use crate::gate::{change::TestFile, run::names};

/// The percentage of a test's words that a renamed version of it must keep.
const MIN_SHARED_PERCENT: usize = 90;

/// The text of the changed tests, at the base and with the change.
pub(crate) struct TestTexts {
    old: Vec<(String, String)>,
    new: Vec<(String, String)>,
}

impl TestTexts {
    pub(crate) fn of(files: &[TestFile]) -> Self {
        let mut sources = Self { old: Vec::new(), new: Vec::new() };
        for file in files {
            let [old, new] = file.tests().map(|text| String::from_utf8_lossy(&text).into_owned());
            sources.old.push((file.path.clone(), old));
            sources.new.push((file.path.clone(), new));
        }
        sources
    }

    /// Whether the base's test `old` is written otherwise as the change's test `new`.
    pub(crate) fn differ(&self, old: &str, new: &str) -> bool {
        let squeezed = |body: String| body.replace(char::is_whitespace, "");
        squeezed(body(&self.old, old)) != squeezed(body(&self.new, new))
    }

    /// Whether the change's test `name` is written in one of the changed files.
    pub(crate) fn contains_new(&self, name: &str) -> bool {
        self.new.iter().any(|(path, _)| path == names::file_or_package(name))
            || !body(&self.new, name).is_empty()
    }
}

/// Pairs tests that are `gone` with tests that are `added`, one to one.
pub(super) fn successors<'a>(
    gone: &[String],
    added: impl Iterator<Item = &'a String>,
    sources: &TestTexts,
) -> BTreeMap<String, String> {
    let mut pairs = BTreeMap::new();
    let mut unpaired: Vec<_> = added.collect();
    // A test that was moved keeps its own name. One with other parameters keeps its title.
    for key in [names::own_part, names::title] {
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        for &name in &unpaired {
            by_key.entry(key(name)).or_default().push(name);
        }
        for old in gone {
            if !pairs.contains_key(old)
                && let Some(new) = by_key.get_mut(key(old)).and_then(Vec::pop)
            {
                pairs.insert(old.clone(), new.clone());
            }
        }
        unpaired = by_key.into_values().flatten().collect();
    }
    // A test that was renamed keeps its body.
    unpaired.sort();
    let mut unpaired: Vec<_> =
        unpaired.into_iter().map(|name| (name, words(&body(&sources.new, name)))).collect();
    for old in gone {
        if pairs.contains_key(old) {
            continue;
        }
        let old_words = words(&body(&sources.old, old));
        let is_successor = |(new, new_words): &(&String, Words)| {
            // A title that is made as the test runs is in neither source.
            if old_words.is_empty() {
                return new_words.is_empty() && names::function(old) == names::function(new);
            }
            let shared =
                old_words.iter().map(|(word, count)| *count.min(new_words.get(word).unwrap_or(&0)));
            100 * shared.sum::<usize>() >= MIN_SHARED_PERCENT * old_words.values().sum::<usize>()
        };
        if let Some(at) = unpaired.iter().position(is_successor) {
            pairs.insert(old.clone(), unpaired.remove(at).0.clone());
        }
    }
    pairs
}

/// How often each word occurs.
type Words = HashMap<String, usize>;

fn words(text: &str) -> Words {
    let mut words = Words::new();
    for word in text.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()) {
        *words.entry(word.to_owned()).or_default() += 1;
    }
    words
}

/// What follows the test's title on its line, and the lines below that are indented further.
///
/// That finds a test in any language that is laid out as usual. It is empty if there is none.
fn body(files: &[(String, String)], name: &str) -> String {
    let title = names::title(name);
    let forms =
        [format!(" {title}("), format!("\"{title}\""), format!("'{title}'"), format!("`{title}`")];
    let is_own = |path: &String| path == names::file_or_package(name);
    let has_own = files.iter().any(|(path, _)| is_own(path));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut body = String::new();
    for (_, text) in files.iter().filter(|(path, _)| is_own(path) || !has_own) {
        for (at, form) in forms.iter().flat_map(|form| text.match_indices(form.as_str())) {
            let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let depth = indent(&text[line_start..]);
            let mut lines = text[at + form.len()..].lines();
            body.extend(lines.next());
            let below = lines.take_while(|line| line.trim().is_empty() || indent(line) > depth);
            body.extend(below.flat_map(|line| ["\n", line]));
        }
    }
    body
}
