//! One run of the test command, with every runner's probe in place.

use std::{
    collections::VecDeque,
    ffi::OsString,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{self, Path, PathBuf},
};

use tokio_util::sync::CancellationToken;

use super::{
    evidence::{Evidence, Finding},
    loaded::LoadedFiles,
    runner::{self, Probe, RunFolders},
};
use crate::{
    plan::{
        error::{Error, ErrorKind, Result},
        record::TestSettings,
        secrets::Secrets,
        text::tail,
    },
    process::{Confinement, End, Shell},
    store::private,
};

/// Follows the probes' set-up. One stream keeps a runner's headings in order with its results.
const LAUNCH: &str = r#"exec /bin/sh -c -- "$PLANLOOM_TEST" sh 2>&1"#;

/// The probes see no more than this of a line.
const MAX_LINE: usize = 2048;

/// How much of the output a verdict keeps.
const LAST_LINES: usize = 150;
const OUTPUT_BYTES: usize = 12 * 1024;

pub(crate) struct TestCommand<'a> {
    pub settings: &'a TestSettings,
    /// The folder of the tree that it runs in.
    pub folder: &'a str,
    pub secrets: &'a Secrets,
    /// The user's own copy of the files, whose code the run must not load.
    pub checkout: Option<&'a Path>,
    pub tag: &'a str,
    pub cancel: &'a CancellationToken,
    /// Variables on top of the inherited ones.
    pub env: Vec<(String, OsString)>,
    pub confinement: Option<Confinement>,
}

/// The raw result of one run of the test command.
pub(crate) struct TestRun {
    pub end: End,
    pub finding: Finding,
    pub evidence: Evidence,
    /// The last lines that it printed, or those up to its last summary of failures.
    pub output: String,
    pub log: PathBuf,
    pub loaded: LoadedFiles,
}

impl TestCommand<'_> {
    /// Runs in `tree`. It uses the folder `reports`, and replaces the log of that name beside it.
    pub(crate) async fn run(&self, tree: &Path, reports: &Path) -> Result<TestRun> {
        let tree = &fs::canonicalize(tree).map_err(Error::io("find", tree))?;
        let reports = &path::absolute(reports).map_err(Error::io("find", reports))?;
        let log = reports.with_extension("log");
        let mut probes = runner::probes(self.settings, tree)?;
        prepare(reports, &log, &probes).map_err(Error::io("write in", reports))?;
        let script: String = probes.iter().map(|probe| probe.setup()).chain([LAUNCH]).collect();
        let shell = Shell {
            command: &script,
            dir: &tree.join(self.folder).components().collect::<PathBuf>(),
            env: [
                vec![
                    ("PLANLOOM_TEST".into(), self.settings.command.as_str().into()),
                    ("PLANLOOM_TREE".into(), tree.into()),
                    ("PLANLOOM_REPORTS".into(), reports.into()),
                    ("PLANLOOM_CHECKOUT".into(), self.checkout.unwrap_or(tree).into()),
                ],
                self.env.clone(),
            ]
            .concat(),
            confinement: self.confinement.clone().map(|it| it.writing(reports)),
            stdin: None,
            log: &log,
            secrets: self.secrets,
            tag: self.tag,
            timeout: Some(self.settings.timeout),
            cancel: self.cancel,
        };
        let mut lines = Lines::default();
        let mut recent = VecDeque::new();
        let mut up_to_failures = None;
        let mut show = |line: &str| {
            for probe in &mut probes {
                probe.line(line);
            }
            recent.push_back(line.to_owned());
            recent.drain(..recent.len().saturating_sub(LAST_LINES));
            if probes.iter().any(|probe| probe.ends_failures(line)) {
                up_to_failures = Some(recent.clone());
            }
        };
        let finished = shell.run_watched(&mut |_, bytes| lines.feed(bytes, &mut show)).await?;
        lines.feed(b"\n", &mut show);
        if finished.end == End::Cancelled {
            return Err(Error::new(ErrorKind::Interrupted, "the tests were stopped"));
        }
        let mut evidence = Evidence::default();
        for probe in probes {
            probe
                .report(RunFolders { tree, reports }, &mut evidence)
                .map_err(Error::io("read", reports))?;
        }
        evidence.strip_tree_path(tree);
        let output = Vec::from(up_to_failures.unwrap_or(recent)).join("\n");
        let output = tail(output.trim_end(), OUTPUT_BYTES).to_owned();
        let loaded = LoadedFiles::read(&reports.join("loaded"), tree, self.checkout);
        // The runners wrote these themselves, so no secret in them is masked.
        fs::remove_dir_all(reports).map_err(Error::io("remove", reports))?;
        Ok(TestRun {
            end: finished.end,
            finding: evidence.conclude(finished.end),
            evidence,
            output,
            log,
            loaded,
        })
    }
}

/// Starts from nothing, so that any report found afterwards was written by this very run.
fn prepare(reports: &Path, log: &Path, probes: &[Box<dyn Probe>]) -> io::Result<()> {
    if reports.exists() {
        fs::remove_dir_all(reports)?;
    }
    for (name, text) in probes.iter().flat_map(|probe| probe.files()) {
        let path = reports.join(name);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(&path, text)?;
        if text.starts_with("#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        }
    }
    private::write(log, "")
}

/// Cuts a stream into lines of plain text.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn feed(&mut self, bytes: &[u8], show: &mut impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.0.extend(piece.iter().take(MAX_LINE - self.0.len()));
            if piece.ends_with(b"\n") {
                show(without_colour(&String::from_utf8_lossy(&self.0)).trim_end());
                self.0.clear();
            }
        }
    }
}

/// Drops each escape sequence, up to the letter that ends it, and the "shift in" that can follow.
fn without_colour(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let start = pieces.next();
    let rest = pieces.filter_map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()));
    start.into_iter().chain(rest.map(|(_, text)| text.trim_start_matches('\x0f'))).collect()
}
