//! The rows of `src/`, and what each may name.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    iter::Peekable,
    path::{Path, PathBuf},
};

const ROWS: [&str; 7] = ["domain", "rules", "system", "parts", "driver", "facade", "hosts"];

/// A file of the product, without its comments and tests.
struct Source {
    /// Its module path, such as `parts`, `store`, `row`.
    module: Vec<String>,
    /// Every name and path in it, with `use` trees spelt out.
    paths: Vec<Vec<String>>,
}

fn sources() -> Vec<Source> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut open, mut sources) = (vec![PathBuf::new()], Vec::new());
    while let Some(path) = open.pop() {
        let whole = src.join(&path);
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        } else if whole.is_dir() {
            open.extend(
                fs::read_dir(whole).unwrap().map(|entry| path.join(entry.unwrap().file_name())),
            );
        } else if let Some(name) = path.to_str().unwrap().strip_suffix(".rs")
            && !["lib", "main"].contains(&name)
        {
            let module = name.trim_end_matches("/mod").split('/').map(str::to_owned).collect();
            sources.push(Source { module, paths: paths_in(&fs::read_to_string(whole).unwrap()) });
        }
    }
    assert!(sources.len() > ROWS.len());
    sources
}

fn paths_in(text: &str) -> Vec<Vec<String>> {
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let mut spaced = String::new();
    for char in lines
        .filter(|line| !line.trim().starts_with("//"))
        .flat_map(|line| line.chars().chain([' ']))
    {
        let is_word = char.is_alphanumeric() || matches!(char, '_' | ':');
        spaced.extend(if is_word { vec![char] } else { vec![' ', char, ' '] });
    }
    let spaced = spaced.replace("::", " :: ");
    let (mut tokens, mut paths) = (spaced.split_whitespace().peekable(), Vec::new());
    while tokens.peek().is_some() {
        read_tree(&mut tokens, Vec::new(), &mut paths);
    }
    paths
}

fn read_tree<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    mut path: Vec<String>,
    paths: &mut Vec<Vec<String>>,
) {
    while let Some(token) = tokens.next() {
        if token == "{" && !path.is_empty() {
            while tokens.next_if_eq(&"}").is_none() && tokens.peek().is_some() {
                // Neither a comma nor a new name is imported.
                match tokens.next_if(|token| [",", "as"].contains(token)) {
                    Some("as") => _ = tokens.next(),
                    Some(_) => {}
                    None => read_tree(tokens, path.clone(), paths),
                }
            }
            return;
        }
        path.push(token.to_owned());
        if tokens.next_if_eq(&"::").is_none() {
            break;
        }
    }
    paths.push(path);
}

impl Source {
    /// The paths that lead into this crate, from its root.
    fn imports(&self) -> impl Iterator<Item = Vec<String>> {
        self.paths.iter().filter(|path| path.len() > 1).filter_map(|path| {
            match path.iter().take_while(|name| *name == "super").count() {
                0 => (path[0] == "crate").then(|| path[1..].to_vec()),
                up => Some([&self.module[..self.module.len() - up], &path[up..]].concat()),
            }
        })
    }

    fn is_in(&self, module: &str) -> bool {
        self.module.starts_with(&Vec::from_iter(module.split("::").map(str::to_owned)))
    }
}

#[test]
fn nested_imports_are_spelt_out() {
    let paths =
        paths_in("use super::{super::a::{B as C, d}, E};\n// crate::f::G\nlet h = crate::i::j();");
    let source = Source { module: ["x", "y", "z"].map(String::from).into(), paths };
    let imports: Vec<_> = source.imports().map(|path| path.join("::")).collect();
    assert_eq!(imports, ["x::a::B", "x::a::d", "x::y::E", "i::j"]);
}

#[test]
fn a_module_imports_only_from_its_own_row_and_those_above() {
    let row = |name: &str| ROWS.iter().position(|row| *row == name);
    for source in sources() {
        let module = source.module.join("::");
        let own = row(&source.module[0]).unwrap_or_else(|| panic!("{module} is in no row"));
        for import in source.imports() {
            // The crate's root re-exports every row, so only the last may use it.
            let theirs = row(&import[0]).unwrap_or(ROWS.len() - 1);
            assert!(theirs <= own, "{module} imports {}", import.join("::"));
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    let module = |path: &[String]| path[..path.len().min(2)].join("::");
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for source in sources() {
        let own = module(&source.module);
        let others = source.imports().map(|path| module(&path)).filter(|other| *other != own);
        imports.entry(own.clone()).or_default().extend(others);
    }
    assert_no_cycle(imports);
}

#[test]
fn no_files_of_the_gate_import_each_other() {
    let sources =
        Vec::from_iter(sources().into_iter().filter(|it| it.is_in("parts::gate::testing")));
    let file_of = |path: &[String]| {
        let holders = sources.iter().filter(|source| path.starts_with(&source.module));
        holders.map(|source| source.module.join("::")).max_by_key(String::len)
    };
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for source in &sources {
        let own = source.module.join("::");
        let others =
            source.imports().filter_map(|path| file_of(&path)).filter(|other| *other != own);
        imports.entry(own.clone()).or_default().extend(others);
        // A module is built from its children.
        let parent = file_of(&source.module[..source.module.len() - 1]);
        parent
            .into_iter()
            .for_each(|parent| _ = imports.entry(parent).or_default().insert(own.clone()));
    }
    assert!(imports.len() > 20);
    assert_no_cycle(imports);
}

fn assert_no_cycle(mut imports: BTreeMap<String, BTreeSet<String>>) {
    // Peeling off the modules that import none of the rest leaves only cycles, and what leads to them.
    while let Some((leaf, _)) =
        imports.iter().find(|(_, others)| !others.iter().any(|it| imports.contains_key(it)))
    {
        imports.remove(&leaf.clone());
    }
    assert!(imports.is_empty(), "there is a cycle among {imports:#?}");
}

#[test]
fn only_two_modules_start_processes() {
    let spawns = |path: &Vec<String>| {
        let path = path.join("::");
        ["std::process::Command", "std::process::self", "tokio::process", "process_wrap"]
            .iter()
            .any(|it| path.starts_with(it))
            || ["std::process", "std::process::*"].contains(&path.as_str())
    };
    let spawners = sources().into_iter().filter(|source| source.paths.iter().any(spawns));
    let modules: BTreeSet<_> = spawners.map(|source| source.module[..2].join("::")).collect();
    assert_eq!(Vec::from_iter(modules), ["system::git", "system::process"]);
}

#[test]
fn the_driver_never_names_git() {
    for source in sources().iter().filter(|source| source.is_in("driver")) {
        let names_git =
            |name: &&String| name.contains("Git") || name.split('_').any(|word| word == "git");
        assert_eq!(source.paths.iter().flatten().find(names_git), None, "in {:?}", source.module);
    }
}

#[test]
fn the_domain_and_the_rules_are_pure() {
    let impure = [
        "std::fs",
        "std::env",
        "std::net",
        "tokio",
        "Timestamp::now",
        "Instant::now",
        "Uuid::now_v7",
    ];
    for source in sources().iter().filter(|source| source.is_in("domain") || source.is_in("rules"))
    {
        for path in source.paths.iter().filter(|path| path.len() > 1).map(|path| path.join("::")) {
            assert!(!impure.iter().any(|it| path.contains(it)), "{path} in {:?}", source.module);
        }
    }
}
