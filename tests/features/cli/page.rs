//! The steps that need `planloom serve`, or a browser.

use std::{fs, process::Stdio};

use cucumber::{gherkin::Step, given, then, when};
use regex::Regex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{developer::Developer, helpers::quote};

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

/// Asks as the page itself would. The body becomes the output, and the status its stderr.
async fn request(me: &mut Developer, path: &str, options: &str) {
    let script =
        format!(". $NOTES/page; ask {} -w '%{{stderr}}%{{http_code}}' {options}", quote(path));
    me.last = me.run(&script).await;
}

/// The first group of `pattern` in the last answer.
fn find_in_the_answer(me: &Developer, pattern: &str) -> String {
    let found = Regex::new(pattern).unwrap().captures(&me.last.stdout);
    found.unwrap_or_else(|| panic!("{pattern}: {:#?}", me.last))[1].to_owned()
}

#[when(regex = r#"^I open "(.*)"$"#)]
async fn i_open(me: &mut Developer, path: String) {
    request(me, &path, "").await;
}

#[when("I open the address that was printed, and read the headers too")]
async fn i_open_the_address(me: &mut Developer) {
    me.last = me.run(". $NOTES/page; curl -si $URL").await;
}

#[when(regex = r#"^I post "(.*)" to "(.*)"$"#)]
async fn i_post(me: &mut Developer, form: String, path: String) {
    let options =
        if form.is_empty() { "-X POST".to_owned() } else { format!("-d {}", quote(&form)) };
    request(me, &path, &options).await;
}

#[when(regex = r#"^I confirm the correction "(.*)" that was previewed$"#)]
async fn i_confirm(me: &mut Developer, form: String) {
    let version = find_in_the_answer(me, r#""version" value="(\d+)"#);
    i_post(me, format!("{form}&version={version}"), "/plans/last/correct".to_owned()).await;
}

#[given("I have approved on the page what the plan waits for")]
async fn i_have_approved(me: &mut Developer) {
    let status: Value = serde_json::from_str(&me.ask("planloom status last --json").await).unwrap();
    let subject = status["approval"]["subject"].as_str().unwrap();
    i_post(me, format!("subject={subject}"), "/plans/last/approve".to_owned()).await;
    the_page_accepts_it(me);
}

#[given("I have approved on the page what the plan waits for, twice at once")]
async fn i_have_approved_twice(me: &mut Developer) {
    let status: Value = serde_json::from_str(&me.ask("planloom status last --json").await).unwrap();
    let form = format!("subject={}", status["approval"]["subject"].as_str().unwrap());
    post_twice(me, &form, "/plans/last/approve").await;
}

#[when(regex = r#"^I confirm the correction "(.*)" that was previewed, twice at once$"#)]
async fn i_confirm_twice(me: &mut Developer, form: String) {
    let version = find_in_the_answer(me, r#""version" value="(\d+)"#);
    post_twice(me, &format!("{form}&version={version}"), "/plans/last/correct").await;
}

/// Both must be accepted.
async fn post_twice(me: &Developer, form: &str, path: &str) {
    let script = format!(". $NOTES/page; ask {path} -d {} -w '%{{http_code}}'", quote(form));
    let (first, second) = tokio::join!(me.ask(&script), me.ask(&script));
    assert_eq!([first, second], ["303", "303"]);
}

#[given("the plan's page is open")]
async fn the_page_is_open(me: &mut Developer) {
    request(me, "/plans/last", "").await;
    let stamp = find_in_the_answer(me, r#"data-stamp="([^"]*)"#).replace("&quot;", "\"");
    me.remembered.insert("the page's stamp".to_owned(), stamp);
}

#[when("the open page asks for news")]
async fn the_page_polls(me: &mut Developer) {
    let header = quote(&format!("If-None-Match: {}", me.remembered["the page's stamp"]));
    request(me, "/plans/last", &format!("-H {header}")).await;
}

#[when("I serve the page again on the same port, with --json")]
async fn i_serve_again(me: &mut Developer) {
    me.last = me.run(". $NOTES/page; planloom serve --port $PORT --json").await;
}

#[then(regex = r"^the page answers (\d+)$")]
fn the_page_answers(me: &mut Developer, status: String) {
    assert_eq!(me.last.stderr, status, "{:#?}", me.last);
}

#[then("the page accepts it")]
fn the_page_accepts_it(me: &mut Developer) {
    assert!(me.last.stderr.starts_with(['2', '3']), "{:#?}", me.last);
}

/// Every request goes to the page's own address. An empty cell leaves that part out.
#[then("these requests get these answers:")]
async fn requests_get_answers(me: &mut Developer, step: &Step) {
    for row in &step.table.as_ref().unwrap().rows[1..] {
        let [request, token, cookie, host, origin, status] = row.as_slice() else {
            panic!("{row:?} does not have six cells");
        };
        let (method, path) = request.split_once(' ').unwrap();
        let mut curl =
            format!(r#"curl -s -o /dev/null -w '%{{http_code}}' -X {method} "$SITE"{path}"#);
        if !token.is_empty() {
            curl += &format!("?token={}", token_that_is(token));
        }
        match cookie.as_str() {
            "" => {}
            "another port's" => curl += " -b planloom-1=$TOKEN",
            kind => curl += &format!(" -b planloom-$PORT={}", token_that_is(kind)),
        }
        if !host.is_empty() {
            curl += &format!(r#" -H "Host: {host}""#);
        }
        if !origin.is_empty() {
            curl += &format!(r#" -H "Origin: {}""#, origin.replace("its own", "$SITE"));
        }
        assert_eq!(&me.ask(&format!(". $NOTES/page; {curl}")).await, status, "{row:?}");
    }
}

fn token_that_is(kind: &str) -> &'static str {
    match kind {
        "right" => "$TOKEN",
        "empty" => "",
        "too short" => "${TOKEN%?}",
        "wrong" => "${TOKEN%?}x",
        "too long" => "${TOKEN}0",
        _ => panic!("no token is {kind}"),
    }
}
