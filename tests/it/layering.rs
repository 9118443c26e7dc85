//! The folders of `src/`, and what each may import and name.

mod source;

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{algo::tarjan_scc, graphmap::DiGraphMap};

use self::source::{Crate, Path, Source};

/// A folder imports only from those before it.
const ORDER: [&str; 13] = [
    "plan",
    "lifecycle",
    "import",
    "store",
    "changeset",
    "actor",
    "engine",
    "testing",
    "process",
    "git",
    "agent",
    "gate",
    "app",
];
const CORE: &[&str] = ORDER.split_at(8).0;
const FRONT_ENDS: [&str; 3] = ["cli", "mcp", "web"];

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let rank = |folder: &str| ORDER.iter().position(|it| *it == folder);
    for source in Crate::read().sources().filter(|it| !FRONT_ENDS.contains(&it.folder())) {
        let own = rank(source.folder()).unwrap_or_else(|| panic!("{source} is in no known folder"));
        for import in source.imports() {
            // The crate's root re-exports every folder, so only the last may use it.
            let is_at_root =
                rank(&import[0]).is_none() && !FRONT_ENDS.contains(&import[0].as_str());
            let theirs = if is_at_root { Some(ORDER.len() - 1) } else { rank(&import[0]) };
            assert!(
                theirs.is_some_and(|theirs| theirs <= own),
                "{source} imports {}",
                import.join("::")
            );
        }
    }
}

#[test]
fn a_front_end_imports_only_app_and_the_public_api() {
    let all = Crate::read();
    let front_ends: Vec<_> = all.sources().filter(|it| FRONT_ENDS.contains(&it.folder())).collect();
    assert!(front_ends.len() > FRONT_ENDS.len());
    for source in front_ends {
        for import in source.imports() {
            let folder = import[0].as_str();
            // The command line starts the other two.
            let is_started =
                source.folder() == "cli" && FRONT_ENDS.contains(&folder) && import.len() <= 2;
            let is_public = !ORDER.contains(&folder) && !FRONT_ENDS.contains(&folder);
            let is_allowed =
                folder == "app" || folder == source.folder() || is_started || is_public;
            assert!(is_allowed, "{source} imports {}", import.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let all = Crate::read();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for source in all.sources() {
        let homes = source.uses().map(|path| all.home_of(&path).join("::"));
        imports.entry(source.to_string()).or_default().extend(homes);
    }
    let edges = imports.iter().flat_map(|(from, homes)| homes.iter().map(move |to| (from, to)));
    let graph: DiGraphMap<_, ()> = edges.filter(|(_, to)| !to.is_empty()).collect();
    assert!(graph.edge_count() > 1000);
    let cycles: Vec<_> = tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1).collect();
    assert!(cycles.is_empty(), "these files import each other: {cycles:#?}");
}

#[test]
fn the_core_names_no_coding_tool_and_no_flag() {
    for source in Crate::read().sources().filter(|it| CORE.contains(&it.folder())) {
        let text = source.text.replace("feature = \"git\"", "");
        for word in text.split(|c: char| !c.is_alphanumeric()) {
            let is_tool = ["git", "tmux", "claude", "codex", "gemini"]
                .contains(&word.to_lowercase().as_str());
            let is_git_type =
                word.strip_prefix("Git").is_some_and(|rest| rest.starts_with(char::is_uppercase));
            assert!(!is_tool && !is_git_type, "{source} names {word}");
        }
        let is_flag = |word: &&str| {
            word.strip_prefix("--").is_some_and(|it| it.starts_with(char::is_lowercase))
        };
        assert_eq!(text.split(' ').find(is_flag), None, "in {source}");
    }
}

#[test]
fn only_two_folders_start_processes() {
    let starts_one = |path: &Path| {
        let path = path.join("::");
        let is_whole_module = path == "std::process" || path == "std::process::*";
        is_whole_module
            || ["std::process::Command", "tokio::process", "process_wrap"]
                .iter()
                .any(|it| path.starts_with(it))
    };
    let all = Crate::read();
    let starters = all.sources().filter(|source| source.paths.iter().any(starts_one));
    let folders: BTreeSet<_> = starters.map(Source::folder).collect();
    assert_eq!(Vec::from_iter(folders), ["git", "process"]);
}

#[test]
fn the_first_three_folders_are_pure() {
    let impure = [
        "std::fs",
        "std::env",
        "std::net",
        "tokio",
        "Timestamp::now",
        "Instant::now",
        "Uuid::now_v7",
    ];
    for source in Crate::read().sources().filter(|it| ORDER[..3].contains(&it.folder())) {
        for path in source.paths.iter().filter(|path| path.len() > 1).map(|path| path.join("::")) {
            assert!(!impure.iter().any(|it| path.contains(it)), "{path} in {source}");
        }
    }
}

#[test]
fn imports_are_spelt_out_and_followed_through_re_exports() {
    let all = Crate::of([
        (
            "x/y/z",
            "use super::{super::a::{B as C, self}, E};\n// crate::f::G\nfn h() { m!(crate::i::j()); }",
        ),
        ("x/y/mod", "pub use self::e::E;"),
        ("x/y/e", "pub struct E;"),
    ]);
    let source = all.sources().find(|it| it.to_string() == "x::y::z").unwrap();
    let imports: Vec<_> = source.imports().map(|path| path.join("::")).collect();
    assert_eq!(imports, ["x::a::B", "x::a", "x::y::E", "i::j"]);
    assert_eq!(all.home_of(&source.uses().nth(2).unwrap()).join("::"), "x::y::e");
}
