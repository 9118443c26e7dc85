//! GitHub, through `gh`, which holds the login and knows the host.

use std::{
    process::{Output, Stdio},
    time::Duration,
};

use tokio::{process::Command, time::timeout};

use crate::plan::error::{Error, ErrorKind, Result};

const TIMEOUT: Duration = Duration::from_secs(60);
#[cfg(feature = "cli")]
const LOGIN_HINT: &str = "see that `gh pr list` works here, then try again";

/// What would have `gh` colour its output, or log into it.
const OUTPUT_VARIABLES: [&str; 4] = ["CLICOLOR_FORCE", "DEBUG", "GH_DEBUG", "GH_FORCE_TTY"];

/// GitHub's answer, once any redirects have been followed.
pub(crate) struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    fn parse(printed: &str) -> Option<Self> {
        let (head, body) = printed.split_once("\r\n\r\n")?;
        let status = head.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()?;
        Some(Self { status, head: head.to_owned(), body: body.to_owned() })
    }
}

/// The answer, whatever its status. An error means that there was none, and is transient.
pub(crate) async fn get(endpoint: &str) -> Result<Response> {
    let mut gh = Command::new("gh");
    gh.args(["api", "--include", "--method", "GET", "--", endpoint]).stdin(Stdio::null());
    let output = output_of(gh).await?;
    Response::parse(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
        let stderr = String::from_utf8_lossy(&output.stderr);
        unanswered(stderr.trim().lines().next().unwrap_or("gh printed no answer"))
    })
}

/// What `gh` prints when it is run in `dir` with `args`, and `input` on its stdin.
#[cfg(feature = "cli")]
pub(crate) async fn run(dir: &std::path::Path, args: &[&str], input: &str) -> Result<String> {
    use std::io::{Seek, Write};
    let stdin = tempfile::tempfile().and_then(|mut file| {
        file.write_all(input.as_bytes())?;
        file.rewind().map(|()| file)
    });
    let mut gh = Command::new("gh");
    gh.args(args)
        .current_dir(dir)
        .stdin(stdin.map_err(Error::io("write in", &std::env::temp_dir()))?);
    let output = output_of(gh).await.map_err(|error| error.with_hint(LOGIN_HINT))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(ErrorKind::Environment, format!("gh failed: {}", said.trim()))
        .with_hint(LOGIN_HINT))
}

async fn output_of(mut gh: Command) -> Result<Output> {
    gh.env("GH_NO_UPDATE_NOTIFIER", "1").env("GH_PROMPT_DISABLED", "1").kill_on_drop(true);
    for name in OUTPUT_VARIABLES {
        gh.env_remove(name);
    }
    timeout(TIMEOUT, gh.output())
        .await
        .map_err(|_| unanswered(&format!("it gave no answer in {TIMEOUT:?}")))?
        .map_err(|cause| unanswered(&format!("cannot run gh, the GitHub CLI: {cause}")))
}

fn unanswered(cause: &str) -> Error {
    Error::new(ErrorKind::Environment, format!("GitHub cannot be reached: {cause}")).transient()
}
