//! A small project, to run a real plan on.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Error, ErrorKind, Repository, Result,
    app::{App, Location, agents, notes::note},
};

const PROJECT: [(&str, &str); 7] = [
    (".gitignore", "/target\n/Cargo.lock\n"),
    (
        "Cargo.toml",
        "[package]\nname = \"tally\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n",
    ),
    ("src/lib.rs", "//! Counts things in text.\n"),
    (
        "tests/builds.rs",
        "#[test]\nfn it_is_named_tally() {\n    assert_eq!(env!(\"CARGO_PKG_NAME\"), \"tally\");\n}\n",
    ),
    ("plan.md", include_str!("plan.md")),
    ("agent.sh", include_str!("agent.sh")),
    ("reviewer.sh", include_str!("reviewer.sh")),
];

impl App {
    /// Makes the project in `dir` or a temporary folder, changes to it, and says where it is.
    pub(crate) async fn make_demo(dir: Option<PathBuf>, location: Location) -> Result<Location> {
        if !agents::is_installed("cargo") {
            let cause = "the demo is a Rust project, and cargo is not on PATH";
            return Err(Error::new(ErrorKind::Environment, cause)
                .with_hint("install Rust, or run a plan on a project of your own"));
        }
        let dir = match dir {
            Some(dir) => dir,
            None => tempfile::TempDir::with_prefix("planloom-demo-")
                .map_err(Error::io("write in", &std::env::temp_dir()))?
                .keep(),
        };
        if dir.exists() && !fs::read_dir(&dir).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::validation(format!("{} is not an empty folder", dir.display()))
                .with_hint("name a new folder, or none"));
        }
        write_project(&dir)
            .and_then(|()| std::env::set_current_dir(&dir))
            .map_err(Error::io("write in", &dir))?;
        let repository = Repository::init(Path::new(".")).await?;
        note(format!("Made a small Rust project in {}.", repository.root().display()));
        Ok(Location { dir: repository.root().to_owned(), is_elsewhere: true, ..location })
    }
}

fn write_project(dir: &Path) -> std::io::Result<()> {
    for (name, text) in PROJECT {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, text)?;
    }
    Ok(())
}
