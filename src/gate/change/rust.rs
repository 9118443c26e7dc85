//! Tells a Rust file's tests from its code: items that only tests compile, and examples in docs.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    thread,
};

use syn::{AttrStyle, Attribute, ImplItem, Item, Meta, TraitItem, spanned::Spanned};

/// The parser recurses, so a file past these limits is taken to be all code.
const MAX_BYTES: usize = 4 << 20;
const MAX_NESTING: isize = 256;
const PARSER_STACK: usize = 256 << 20;

/// The last part of the name of an attribute that makes a function a test.
const TEST_ATTRIBUTES: [&str; 5] = ["test", "rstest", "test_case", "quickcheck", "proptest"];

/// Each way for code to behave otherwise under test, and a form of it that does not.
const TEST_CONDITIONS: [(&str, &str); 3] =
    [("cfg!(test)", "false"), ("cfg(test)", "cfg(any())"), ("cfg(not(test))", "cfg(all())")];

/// Where things are in one file, in bytes. Modules and items are known by their paths within it.
#[derive(Default)]
struct Outline {
    modules: BTreeMap<String, Module>,
    /// Each item's doc comment. For an item with none, the place where one would go.
    docs: BTreeMap<String, Range<usize>>,
}

#[derive(Default)]
struct Module {
    /// Each test item, with the space and comments above it.
    tests: Vec<Range<usize>>,
    /// Where its last item ends.
    end: usize,
}

/// The test items and the doc examples in `text`.
pub(super) fn tests_of(text: &str) -> String {
    let Some(outline) = Outline::of(text) else { return String::new() };
    let mut tests: String = outline.tests().map(|range| text[range.clone()].trim()).collect();
    tests.extend(outline.docs.values().map(|range| examples(&text[range.clone()])));
    tests.extend(outline.conditions_in_code(text));
    tests
}

/// The numbers, from 1, of the lines that belong to test items.
pub(crate) fn test_lines(text: &str) -> BTreeSet<usize> {
    let Some(outline) = Outline::of(text) else { return BTreeSet::new() };
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset| breaks.partition_point(|at| *at < offset) + 1;
    let lines = outline.tests().map(|range| {
        let start = range.end - text[range.clone()].trim_start().len();
        line_at(start)..=line_at(range.end)
    });
    lines.flatten().collect()
}

/// `code`, with the tests of `tests` in place of its own.
pub(super) fn with_tests_of(code: &str, tests: &str) -> Option<String> {
    let own = Outline::of(code)?;
    let source = Outline::of(tests)?;
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for (name, module) in &own.modules {
        let given = source.modules.get(name).into_iter().flat_map(|module| &module.tests);
        let mut given: String = given.map(|range| &tests[range.clone()]).collect();
        if !given.is_empty() && !given.starts_with(char::is_whitespace) {
            given.insert(0, '\n');
        }
        // They go last, where every macro of the module is defined.
        let (last, others) = match module.tests.split_last() {
            Some((last, others)) => (last.clone(), others),
            None => (module.end..module.end, &[][..]),
        };
        edits.extend(others.iter().map(|range| (range.clone(), String::new())));
        edits.push((last, given));
    }
    for (name, range) in &own.docs {
        let Some(doc) = source.docs.get(name).map(|range| &tests[range.clone()]) else { continue };
        if examples(doc) != examples(&code[range.clone()]) {
            let line_break = if range.is_empty() { "\n" } else { "" };
            edits.push((range.clone(), format!("{doc}{line_break}")));
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));

    // Code that newly asks whether it is under test could show the tests a good version of itself.
    let had_conditions = !source.conditions_in_code(tests).is_empty();
    let neutralise = |part: &str| {
        let mut part = part.to_owned();
        if !had_conditions {
            for (condition, neutral) in TEST_CONDITIONS {
                part = part.replace(condition, neutral);
            }
        }
        part
    };
    let mut combined = String::new();
    let mut copied = 0;
    for (range, replacement) in edits {
        combined += &neutralise(code.get(copied..range.start)?);
        combined += &replacement;
        copied = range.end;
    }
    Some(combined + &neutralise(&code[copied..]))
}

impl Outline {
    fn of(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES || nesting(text) > MAX_NESTING {
            return None;
        }
        let parse = || {
            let file = syn::parse_str::<syn::File>(text).ok()?;
            let mut outline = Self::default();
            let inner: Vec<_> = file.attrs.iter().collect();
            outline.docs.insert(String::new(), doc_range(&inner).unwrap_or(0..0));
            let start = inner.last().map_or(0, |attribute| attribute.span().byte_range().end);
            outline.add_module("", &file.items, start);
            Some(outline)
        };
        // A thread of its own also frees the parser's record of positions when it ends.
        thread::scope(|scope| {
            let parser =
                thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, parse).ok()?;
            parser.join().ok()?
        })
    }

    fn add_module(&mut self, path: &str, items: &[Item], start: usize) {
        let mut module = Module { tests: Vec::new(), end: start };
        for item in items {
            let range = item.span().byte_range();
            if is_for_tests(item) {
                module.tests.push(module.end..range.end);
            } else {
                self.add_item(path, item);
            }
            module.end = range.end;
        }
        self.modules.entry(path.to_owned()).or_insert(module);
    }

    fn add_item(&mut self, module: &str, item: &Item) {
        let (attributes, name) = parts(item);
        let path = format!("{module}::{name}");
        self.add_doc(path.clone(), attributes, item.span().byte_range().start);
        let mut add_method = |attributes, name: &syn::Ident, span: proc_macro2::Span| {
            self.add_doc(format!("{path}::{name}"), attributes, span.byte_range().start);
        };
        match item {
            Item::Impl(block) => {
                for member in &block.items {
                    if let ImplItem::Fn(method) = member {
                        add_method(&method.attrs, &method.sig.ident, method.span());
                    }
                }
            }
            Item::Trait(block) => {
                for member in &block.items {
                    if let TraitItem::Fn(method) = member {
                        add_method(&method.attrs, &method.sig.ident, method.span());
                    }
                }
            }
            Item::Mod(syn::ItemMod { content: Some((braces, items)), attrs, .. }) => {
                let ends = attrs.iter().map(|attribute| attribute.span().byte_range().end);
                let start = ends.fold(braces.span.open().byte_range().end, usize::max);
                self.add_module(&path, items, start);
            }
            _ => {}
        }
    }

    fn add_doc(&mut self, path: String, attributes: &[Attribute], start: usize) {
        let outer: Vec<_> =
            attributes.iter().filter(|it| matches!(it.style, AttrStyle::Outer)).collect();
        self.docs.entry(path).or_insert(doc_range(&outer).unwrap_or(start..start));
    }

    fn tests(&self) -> impl Iterator<Item = &Range<usize>> {
        self.modules.values().flat_map(|module| &module.tests)
    }

    /// The [`TEST_CONDITIONS`] that `text` has outside its test items.
    fn conditions_in_code(&self, text: &str) -> Vec<&'static str> {
        let is_in_code = |at: usize| !self.tests().any(|range| range.contains(&at));
        let conditions = TEST_CONDITIONS.iter().map(|(condition, _)| *condition);
        conditions.filter(|it| text.match_indices(it).any(|(at, _)| is_in_code(at))).collect()
    }
}

/// An item's attributes, and its name if it has one.
fn parts(item: &Item) -> (&[Attribute], String) {
    match item {
        Item::Const(it) => (&it.attrs, it.ident.to_string()),
        Item::Enum(it) => (&it.attrs, it.ident.to_string()),
        Item::ExternCrate(it) => (&it.attrs, it.ident.to_string()),
        Item::Fn(it) => (&it.attrs, it.sig.ident.to_string()),
        Item::Impl(it) => {
            (&it.attrs, format!("impl {}", it.self_ty.span().source_text().unwrap_or_default()))
        }
        Item::Macro(it) => {
            (&it.attrs, it.ident.as_ref().map(ToString::to_string).unwrap_or_default())
        }
        Item::Mod(it) => (&it.attrs, it.ident.to_string()),
        Item::Static(it) => (&it.attrs, it.ident.to_string()),
        Item::Struct(it) => (&it.attrs, it.ident.to_string()),
        Item::Trait(it) => (&it.attrs, it.ident.to_string()),
        Item::Type(it) => (&it.attrs, it.ident.to_string()),
        Item::Use(it) => (&it.attrs, String::new()),
        _ => (&[], String::new()),
    }
}

fn is_for_tests(item: &Item) -> bool {
    let marks_a_test = |attribute: &Attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            list.parse_args().is_ok_and(|it| needs_test(&it))
        }
        meta => meta
            .path()
            .segments
            .last()
            .is_some_and(|last| TEST_ATTRIBUTES.iter().any(|it| last.ident == it)),
    };
    let calls_a_test_macro = match item {
        Item::Macro(call) => {
            call.ident.is_none() && call.mac.tokens.to_string().contains("# [test]")
        }
        _ => false,
    };
    calls_a_test_macro || parts(item).0.iter().any(marks_a_test)
}

/// Whether a `cfg` condition is `test`, or `all(…)` with `test` in it.
fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::List(list) if list.path.is_ident("all") => {
            let parser = syn::punctuated::Punctuated::<Meta, syn::Token![,]>::parse_terminated;
            list.parse_args_with(parser).is_ok_and(|all| all.iter().any(needs_test))
        }
        _ => condition.path().is_ident("test"),
    }
}

fn doc_range(attributes: &[&Attribute]) -> Option<Range<usize>> {
    let mut docs =
        attributes.iter().filter(|it| it.path().is_ident("doc")).map(|it| it.span().byte_range());
    let first = docs.next()?;
    Some(first.start..docs.next_back().map_or(first.end, |last| last.end))
}

/// The fenced blocks in a doc comment.
fn examples(doc: &str) -> String {
    doc.split("```").skip(1).step_by(2).collect()
}

fn nesting(text: &str) -> isize {
    let depths = text.bytes().scan(0, |depth, byte| {
        *depth += isize::from(b"([{".contains(&byte)) - isize::from(b")]}".contains(&byte));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_after_a_test_item_is_code() {
        let text =
            "#[cfg(test)]\nmod more;\nfn é() {}\n#[test]\nfn t() {\n    \"}\";\n}\nfn b() {}";
        assert_eq!(Vec::from_iter(test_lines(text)), [1, 2, 4, 5, 6, 7]);
    }

    #[test]
    fn tests_are_taken_from_the_other_side_at_any_depth() {
        let file = |code, test| {
            format!(
                "//! ```\n//! {test}\n//! ```\nmod a {{\n    /// ```\n    /// {test}\n    /// ```\n    fn f() {{ {code} }}\n    \
                #[cfg(all(unix, test))]\n    mod tests {{ fn g() {{ {test} }} }}\n}}\n#[tokio::test]\nasync fn t() {{ {test} }}\n"
            )
        };
        assert_eq!(
            with_tests_of(&file("new", "new"), &file("old", "old")).unwrap(),
            file("new", "old")
        );
        assert_eq!(tests_of(&file("new", "old")), tests_of(&file("old", "old")));
    }

    #[test]
    fn code_cannot_newly_tell_that_it_is_tested() {
        let code = "#[cfg(not(test))] fn f() { cfg!(test); }\n#[cfg(test)] fn f() {}";
        assert_eq!(with_tests_of(code, "fn f() {}").unwrap(), "#[cfg(all())] fn f() { false; }");
    }

    #[test]
    fn a_file_that_is_nested_too_deeply_is_all_code() {
        let text = format!("#[test] fn t() {}{}", "{".repeat(100_000), "}".repeat(100_000));
        assert_eq!(tests_of(&text), "");
    }
}
