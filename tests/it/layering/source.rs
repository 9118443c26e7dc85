//! The product's source files, and the paths that each names.

use std::{collections::BTreeMap, fmt, fs};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

/// A path such as `crate::plan::Error`, in its parts.
pub type Path = Vec<String>;

pub struct Crate(BTreeMap<Path, Source>);

/// One file, without its tests.
pub struct Source {
    module: Path,
    pub text: String,
    /// The paths that its code names, with those of its private `use` lines.
    pub paths: Vec<Path>,
    /// What its `use` lines bring in, by name, and whether each is re-exported.
    names: Vec<(String, Path, bool)>,
    children: Vec<String>,
}

impl Crate {
    pub fn read() -> Self {
        let src = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&src).into_iter().flatten() {
            let path = entry.path().strip_prefix(&src).unwrap().to_str().unwrap();
            if let Some(name) = path.strip_suffix(".rs")
                && !["lib", "main", "prelude"].contains(&name)
                && !name.split('/').any(|part| part == "tests")
            {
                files.push((name.to_owned(), fs::read_to_string(entry.path()).unwrap()));
            }
        }
        Self::of(files.iter().map(|(name, text)| (name.as_str(), text.as_str())))
    }

    /// Each file is its path without `.rs`, and its text.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let sources = files.into_iter().map(|(name, text)| Source::new(name, text));
        Self(sources.map(|source| (source.module.clone(), source)).collect())
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.0.values()
    }

    /// The module of the file that defines what `path` names. It is empty for a name at the crate's root.
    pub fn home_of(&self, path: &[String]) -> Path {
        let length = (1..=path.len()).rev().find(|length| self.0.contains_key(&path[..*length]));
        let Some(length) = length else { return Path::new() };
        let source = &self.0[&path[..length]];
        let brought = source.names.iter().find(|(name, ..)| Some(name) == path.get(length));
        match brought.and_then(|(_, origin, _)| source.resolve(origin)) {
            Some(origin) if origin != path[..=length] => {
                self.home_of(&[&origin, &path[length + 1..]].concat())
            }
            _ => source.module.clone(),
        }
    }
}

impl Source {
    fn new(name: &str, text: &str) -> Self {
        let text = without_tests(text);
        let mut source = Self {
            module: name.trim_end_matches("/mod").split('/').map(str::to_owned).collect(),
            text: text.to_owned(),
            paths: Vec::new(),
            names: Vec::new(),
            children: Vec::new(),
        };
        for item in syn::parse_file(text).unwrap_or_else(|error| panic!("{name}: {error}")).items {
            match item {
                Item::Use(item) => source.read_use(
                    &item.tree,
                    Path::new(),
                    !matches!(item.vis, Visibility::Inherited),
                ),
                Item::Mod(item) if item.content.is_none() => {
                    source.children.push(item.ident.to_string())
                }
                item => source.read_code(item.into_token_stream()),
            }
        }
        source
    }

    pub fn folder(&self) -> &str {
        &self.module[0]
    }

    /// What it imports or re-exports from this crate.
    pub fn imports(&self) -> impl Iterator<Item = Path> {
        let re_exports = self.names.iter().filter(|(.., is_re_export)| *is_re_export);
        self.paths
            .iter()
            .chain(re_exports.map(|(_, path, _)| path))
            .filter_map(|path| self.resolve(path))
    }

    /// What its own code needs from this crate. Only passing a name on does not count.
    pub fn uses(&self) -> impl Iterator<Item = Path> {
        let is_used = |name: &String| self.paths.iter().any(|path| path[0] == *name);
        let re_exports =
            self.names.iter().filter(move |(name, _, is_re_export)| *is_re_export && is_used(name));
        self.paths
            .iter()
            .chain(re_exports.map(|(_, path, _)| path))
            .filter_map(|path| self.resolve(path))
    }

    /// `path` from the crate's root, if it leads into this crate.
    fn resolve(&self, path: &[String]) -> Option<Path> {
        let ups = path.iter().take_while(|part| *part == "super").count();
        match path[0].as_str() {
            _ if path.len() == 1 => None,
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([&self.module, &path[1..]].concat()),
            "super" => Some([&self.module[..self.module.len() - ups], &path[ups..]].concat()),
            _ => self.children.contains(&path[0]).then(|| [&self.module, path].concat()),
        }
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Path, is_re_export: bool) {
        let (part, name) = match tree {
            UseTree::Path(outer) => {
                path.push(outer.ident.to_string());
                return self.read_use(&outer.tree, path, is_re_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.read_use(it, path.clone(), is_re_export));
            }
            UseTree::Name(it) => (it.ident.to_string(), None),
            UseTree::Rename(it) => (it.ident.to_string(), Some(it.rename.to_string())),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        if part != "self" {
            path.push(part);
        }
        if !is_re_export {
            self.paths.push(path.clone());
        }
        self.names.push((name.unwrap_or_else(|| path[path.len() - 1].clone()), path, is_re_export));
    }

    /// Reads tokens, since a syntax tree would not show what is inside a macro.
    fn read_code(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        let mut is_visibility = false;
        let mut current = None;
        for token in tokens {
            match &token {
                TokenTree::Ident(name) => match current {
                    Some(index) if colons == 2 => {
                        Vec::push(&mut self.paths[index], name.to_string())
                    }
                    _ => {
                        current = Some(self.paths.len());
                        self.paths.push(vec![name.to_string()]);
                    }
                },
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Group(group) if !is_visibility => {
                    self.read_code(group.stream());
                    current = None;
                }
                _ => current = None,
            }
            colons = 0;
            is_visibility = matches!(token, TokenTree::Ident(name) if name == "pub");
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.join("::"))
    }
}

/// The code above a file's module of tests, and above that module's attributes.
fn without_tests(text: &str) -> &str {
    match text.split_once("\nmod tests {") {
        Some((above, _)) => above.rsplit_once("\n\n").map_or(above, |(code, _)| code),
        None => text,
    }
}
