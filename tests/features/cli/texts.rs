//! What can be said of any text: a file, a note, a prompt, or something that planloom shows.
//!
//! A step here is a subject from [`SUBJECTS`] and then a claim, as in `the diff of step 6 shows "e"`.

use cucumber::{given, then, when};
use regex::Regex;

use super::{
    developer::Developer,
    helpers::{joined, write},
};
use crate::support::list;

/// Each subject, and the script that prints it. `${1}` is the pattern's first group.
const SUBJECTS: &[(&str, &str)] = &[
    ("`(planloom [^`]*)`", "${1}"),
    ("the output", r#"cat "$$NOTES/../output""#),
    ("the watched output", r#"cat "$$NOTES/watched""#),
    ("the terminal", r#"tmux -S "$$NOTES/tmux" capture-pane -p"#),
    (r#"the file "([^"]*)""#, "cat './${1}'"),
    (r#"the file "([^"]*)" on (\S+)"#, "git show '${2}:${1}'"),
    (r#"the staged version of "([^"]*)""#, "git show ':${1}'"),
    (r#"the note "([^"]*)""#, r#"cat "$$NOTES/${1}""#),
    (r"the prompt of step (\S+)", r#"cat "$$NOTES/prompt-${1}""#),
    (r"the prompt of attempt (\d+) of step (\S+)", r#"cat "$$NOTES/prompt-${2}-${1}""#),
    (r"the prompt of call (\d+)", r#"cat "$$NOTES/${1}.prompt""#),
    (r"the prompt of review (\d+) of step (\S+)", r#"cat "$$NOTES/review-${2}-${1}""#),
    (r"the prompt of review (\d+) of the whole plan", r#"cat "$$NOTES/review-all-${1}""#),
    ("the agent's last prompt", r#"cat "$$NOTES/prompt""#),
    ("the text of all prompts", r#"cat "$$NOTES/prompts""#),
    ("the plan's (status|report|log|diff)", "planloom ${1} last"),
    (r"the (diff|log) of step (\S+)", "planloom ${1} last ${2}"),
    (r"the diff of attempt (\d+) of step (\S+)", "planloom diff last ${2} --attempt ${1}"),
    (r"the explanation of step (\S+)", "planloom explain last ${1}"),
    (r#"the diff of the session "(\w+)""#, "planloom sessions diff ${1}"),
    ("the newest commit's message", "git log -1 --format=format:%B"),
    (
        r"the history of (\S+) on the remote",
        "git -C ../remote.git log --topo-order --format=%s ${1}",
    ),
    (r#"the remote's "([^"]*)" on (\S+)"#, "git -C ../remote.git show '${2}:${1}'"),
    (
        "the list of the remote's branches",
        "git -C ../remote.git branch --format='%(refname:short)'",
    ),
    ("the list of plans", "planloom list"),
    ("the list of sessions", "planloom sessions list"),
    ("the list of refs", "git for-each-ref"),
    ("the commit that I am on", "git rev-parse HEAD"),
    (r#"the store "([^"]*)""#, "cksum '${1}'"),
    ("the state of my checkout", "git rev-parse main; cksum .git/index; grep -r . *"),
    (
        "the state of my repository",
        "git stash list; git for-each-ref refs/heads refs/tags; git symbolic-ref HEAD; cat .git/config",
    ),
    ("the state of my submodules", "find .git/modules third* -type f -exec cksum {} +"),
];

/// What differs from run to run, and what a snapshot has in its place.
const FILTERS: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[id]"),
    (r"\b[0-9a-f]{7,}\b", "[id]"),
    (r"\b\d+(\.\d+)? ?m?s\b", "[duration]"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[port]"),
];

/// The script that prints a subject, which may end with its folder: `… in the plan's checkout`.
async fn script(me: &Developer, subject: &str) -> String {
    let (subject, folder) = match subject.split_once(" in the ") {
        Some((subject, folder)) => (subject, format!("the {folder}")),
        None => (subject, String::new()),
    };
    if subject == "the output" {
        write(&me.scratch.path().join("output"), &me.last.stdout);
    }
    for (pattern, script) in SUBJECTS {
        let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
        if pattern.is_match(subject) {
            let folder = me.locate(&folder).await;
            return format!("cd {folder:?} || exit\n{}", pattern.replace(subject, *script));
        }
    }
    panic!("no text is called {subject}");
}

async fn read(me: &Developer, subject: &str) -> String {
    me.ask(&script(me, subject).await).await
}

/// `in_time` is the step's "in time ", if it has that.
async fn check(me: &Developer, in_time: &str, subject: &str, is_wanted: impl Fn(&str) -> bool) {
    me.expect(!in_time.is_empty(), &script(me, subject).await, is_wanted).await;
}

/// How many lines are the whole of `pattern`, in which `…` stands for any text.
fn count_lines(text: &str, pattern: &str) -> usize {
    let pattern = Regex::new(&format!("^{}$", regex::escape(pattern).replace('…', ".*"))).unwrap();
    text.lines().filter(|line| pattern.is_match(line)).count()
}

#[given(regex = r#"^(in time )?(the .+?|`.*`) (?:says|shows) "(.*)"$"#)]
#[when(regex = r#"^(in time )?(the .+?|`.*`) (?:says|shows) "(.*)"$"#)]
#[then(regex = r#"^(in time )?(the .+?|`.*`) (?:says|shows) "(.*)"$"#)]
async fn says(me: &mut Developer, in_time: String, subject: String, words: String) {
    check(me, &in_time, &subject, |text| text.contains(&words)).await;
}

#[then(regex = r#"^(the .+?) does not (?:say|show) "(.*)"$"#)]
async fn does_not_say(me: &mut Developer, subject: String, words: String) {
    check(me, "", &subject, |text| !text.contains(&words)).await;
}

#[then(regex = r#"^(in time )?(the .+?|`.*`) (?:says|shows) "(.*)" on (\d+) lines?$"#)]
async fn says_on_lines(
    me: &mut Developer,
    in_time: String,
    subject: String,
    words: String,
    count: usize,
) {
    let pattern = format!("…{words}…");
    check(me, &in_time, &subject, |text| count_lines(text, &pattern) == count).await;
}

#[then(regex = r#"^(the .+?) says "(.*)" and then "(.*)", once each$"#)]
async fn says_in_order(me: &mut Developer, subject: String, first: String, second: String) {
    let text = read(me, &subject).await;
    assert_eq!(text.matches(&first).count(), 1, "{first}");
    assert_eq!(text.matches(&second).count(), 1, "{second}");
    assert!(text.find(&first) < text.find(&second));
}

#[given(regex = r#"^(in time )?(the .+?) has the line "(.*)"$"#)]
#[when(regex = r#"^(in time )?(the .+?) has the line "(.*)"$"#)]
#[then(regex = r#"^(in time )?(the .+?) has the line "(.*)"$"#)]
async fn has_the_line(me: &mut Developer, in_time: String, subject: String, line: String) {
    check(me, &in_time, &subject, |text| count_lines(text, &line) > 0).await;
}

#[then(regex = r#"^(the .+?) has the line "(.*)" once$"#)]
async fn has_the_line_once(me: &mut Developer, subject: String, line: String) {
    check(me, "", &subject, |text| count_lines(text, &line) == 1).await;
}

#[then(regex = r#"^(the .+?) has the lines "(.*)", once each and in that order$"#)]
async fn has_the_lines(me: &mut Developer, subject: String, lines: String) {
    let wanted = list(&lines);
    let text = read(me, &subject).await;
    let found: Vec<_> = text.lines().filter(|line| wanted.contains(line)).collect();
    assert_eq!(found, wanted, "{text}");
}

#[then(regex = r#"^(the .+?) (starts|ends) with the line "(.*)"$"#)]
async fn starts_or_ends_with(me: &mut Developer, subject: String, which: String, line: String) {
    let text = read(me, &subject).await;
    let found = if which == "starts" { text.lines().next() } else { text.lines().last() };
    assert_eq!(found, Some(line.as_str()), "{text}");
}

#[then(regex = r#"^(the .+?) reads "(.*)"$"#)]
async fn reads(me: &mut Developer, subject: String, lines: String) {
    check(me, "", &subject, |text| joined(text) == lines).await;
}

#[then(regex = r#"^(the .+?) is exactly "(.*)"$"#)]
async fn is_exactly(me: &mut Developer, subject: String, expected: String) {
    assert_eq!(read(me, &subject).await, expected);
}

#[then(regex = r"^(the .+?) is empty$")]
async fn is_empty(me: &mut Developer, subject: String) {
    assert_eq!(read(me, &subject).await, "");
}

#[then(regex = r"^(the .+?) is under (\d+) bytes$")]
async fn is_under(me: &mut Developer, subject: String, limit: usize) {
    let size = read(me, &subject).await.len();
    assert!(size < limit, "it is {size} bytes");
}

#[then(regex = r"^(the .+?) holds no escape character$")]
async fn holds_no_escape(me: &mut Developer, subject: String) {
    check(me, "", &subject, |text| !text.contains('\u{1b}')).await;
}

#[then(regex = r"^(in time )?(the .+?) names planloom's MCP server$")]
async fn names_the_mcp_server(me: &mut Developer, in_time: String, subject: String) {
    let pattern = r#"…"mcpServers":{"planloom":…"args":["mcp"]…"#;
    check(me, &in_time, &subject, |text| count_lines(text, pattern) > 0).await;
}

#[given(regex = r"^I remember (the .+)$")]
async fn i_remember(me: &mut Developer, subject: String) {
    let text = read(me, &subject).await;
    me.remembered.insert(subject, text);
}

#[then(regex = r"^(the .+?) is as it was$")]
async fn is_as_it_was(me: &mut Developer, subject: String) {
    assert_eq!(read(me, &subject).await, me.remembered[&subject]);
}

/// The snapshots are in `snapshots/`, beside this file. `INSTA_UPDATE=always` rewrites them.
#[then(regex = r#"^(the .+?) matches the snapshot "(\w+)"$"#)]
async fn matches_the_snapshot(me: &mut Developer, subject: String, name: String) {
    let text = read(me, &subject).await;
    let scratch = regex::escape(me.scratch.path().to_str().unwrap());
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.add_filter(&scratch, "[scratch]");
    for (pattern, replacement) in FILTERS {
        settings.add_filter(pattern, *replacement);
    }
    settings.bind(|| insta::assert_snapshot!(name, text));
}
