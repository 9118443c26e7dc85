//! Follows `docs/first-workflow.md`: writes its files, runs its commands, and compares their output.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const PAGE: &str = include_str!("../../docs/first-workflow.md");
const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// Where the page's manifest expects the checkout, with its quotes.
const CHECKOUT_ON_THE_PAGE: &str = "\"../planloom\"";

#[test]
fn the_first_workflow_runs_as_its_page_shows() {
    let mut terminal = Terminal::new();
    for (language, text) in code_blocks(PAGE) {
        match language {
            "toml" | "rust" => terminal.save(text),
            "console" => terminal.replay(text),
            _ => panic!("the page has a block of {language:?}, which this test cannot follow"),
        }
    }
    assert!(terminal.folder.join("orders.db").exists(), "the page's program never ran");
}

/// The language and the text of each fenced block.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap())
}

/// The lines of `output`, without blank ones and without the time that the tests took.
fn comparable_lines(output: &str) -> Vec<&str> {
    let lines = output.lines().filter(|line| !line.is_empty());
    lines.map(|line| line.split("; finished in ").next().unwrap()).collect()
}

/// The reader's terminal.
struct Terminal {
    folder: PathBuf,
    /// Kept between runs, so that the dependencies are built only once.
    target: PathBuf,
}

impl Terminal {
    /// Starts in an empty folder.
    fn new() -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("first-workflow");
        let folder = root.join("projects");
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        fs::create_dir_all(&folder).unwrap();
        Self { folder, target: root.join("target") }
    }

    /// Writes a listing to the file that the comment on its first line names.
    fn save(&self, listing: &str) {
        let comment = listing.lines().next().unwrap();
        let name = comment.strip_prefix("// ").or_else(|| comment.strip_prefix("# "));
        let name = name.unwrap_or_else(|| panic!("{comment:?} names no file"));
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, listing.replace(CHECKOUT_ON_THE_PAGE, &format!("{CHECKOUT:?}"))).unwrap();
        if name == "Cargo.toml" {
            // These versions are downloaded already, so cargo needs no network.
            let lock = Path::new(CHECKOUT).join("Cargo.lock");
            fs::copy(lock, self.folder.join("Cargo.lock")).unwrap();
        }
    }

    /// Runs each `$ ` line of a transcript, and expects the lines below it as its output.
    fn replay(&mut self, transcript: &str) {
        for entry in transcript.strip_prefix("$ ").unwrap().split("\n$ ") {
            let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
            let printed = self.run(command);
            assert_eq!(comparable_lines(&printed), comparable_lines(shown), "of `{command}`");
        }
    }

    /// Returns the command's standard output. The page leaves out cargo's progress, on standard error.
    fn run(&mut self, command: &str) -> String {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.folder.push(folder);
            return String::new();
        }
        let arguments = command.strip_prefix("cargo ").expect("the page runs only cargo and cd");
        let output = Command::new(env!("CARGO"))
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env_remove("RUST_TEST_NOCAPTURE")
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{command}` failed:\n{stdout}{stderr}");
        stdout
    }
}
