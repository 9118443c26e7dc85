//! The steps that need `planloom serve`, or a browser.

use std::{fs, process::Stdio};

use cucumber::{given, then};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::Developer;

/// `.ci/run` installs playwright-core there.
const NODE: &str =
    concat!("NODE_PATH='", env!("CARGO_MANIFEST_DIR"), "/target/ci-js/node_modules' node");
const JOURNEYS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/journeys.cjs");

/// `. $NOTES/page` then sets `$URL`, `$SITE`, `$PORT` and `$TOKEN`, and defines `ask PATH [OPTION]...`,
/// which is curl with the cookie and the page's own origin.
#[given("the page is served")]
async fn the_page_is_served(me: &mut Developer) {
    let mut serve = me.shell("exec planloom serve --port 0");
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    let url = lines.next_line().await.unwrap().unwrap();
    let (site, token) = url.split_once("/?token=").unwrap();
    let port = site.strip_prefix("http://127.0.0.1:").unwrap();
    let script = format!(
        r#"export URL='{url}' SITE={site} PORT={port} TOKEN={token} no_proxy='*'
        ask() {{ at=$1; shift; curl -s -b planloom-$PORT=$TOKEN -H "Origin: $SITE" "$SITE$at" "$@"; }}"#
    );
    fs::write(me.scratch.path().join("notes/page"), script).unwrap();
    me.background = Some(server);
}

/// The rest of the sentence names a journey in `journeys.cjs`.
#[then(regex = r"^in a browser(?: and with (\w+))?, (.*)$")]
async fn in_a_browser(me: &mut Developer, program: String, journey: String) {
    let programs = ["chromium"].into_iter().chain(program.split_whitespace());
    let programs: String = programs.map(|name| format!("command -v {name} && ")).collect();
    let needs = format!("{programs}{NODE} -e 'require.resolve(\"playwright-core\")'");
    if me.run(&needs).await.code == Some(0) {
        me.ask(&format!(". $NOTES/page; {NODE} '{JOURNEYS}' \"{journey}\"")).await;
    } else {
        assert!(std::env::var_os("CI").is_none(), "`{needs}` must work in CI");
        eprintln!("SKIPPED: a browser test needs `{needs}` to work");
    }
}
