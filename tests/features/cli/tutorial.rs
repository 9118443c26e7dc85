//! Following `docs/first-pull-request.md`, with the files and commands that the page itself gives.
//!
//! An `sh` block is typed. A block that follows "`NAME`:" is saved as that file. Any other block shows output.

use cucumber::{given, then, when};
use regex::Regex;

use super::{developer::Developer, helpers::write};

const PAGE: &str = include_str!("../../../docs/first-pull-request.md");
/// The name under which the commands typed so far are remembered.
const TYPED: &str = "the commands of the tutorial";

/// A fenced block of the page.
struct Block {
    file_name: Option<String>,
    language: String,
    text: String,
}

fn blocks(markdown: &str) -> Vec<Block> {
    let fenced = Regex::new(r"(?s)(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```").unwrap();
    let mut blocks = Vec::new();
    for found in fenced.captures_iter(markdown) {
        blocks.push(Block {
            file_name: found.get(1).map(|name| name.as_str().to_owned()),
            language: found[2].to_owned(),
            text: found[3].to_owned(),
        });
    }
    blocks
}

fn section(heading: &str) -> &'static str {
    let first_line = format!("{heading}\n");
    let found = PAGE.split("\n## ").find(|section| section.starts_with(&first_line));
    found.unwrap_or_else(|| panic!("the tutorial has no section {heading}"))
}

/// Saves a section's files and types its commands, in the page's order.
async fn follow(me: &mut Developer, heading: &str) {
    for block in blocks(section(heading)) {
        if let Some(name) = &block.file_name {
            write(&me.project().join(name), &block.text);
        } else if block.language == "sh" {
            me.set_up(&block.text).await;
            let typed = me.remembered.entry(TYPED.to_owned()).or_default();
            typed.push_str(&block.text);
        }
    }
}

#[given("the tutorial's project is committed")]
async fn the_project_is_committed(me: &mut Developer) {
    follow(me, "The project").await;
    me.set_up("git add -A; git commit -qm 'Add the shop'").await;
}

#[when(regex = r#"^I follow the tutorial's section "(.*)"$"#)]
async fn i_follow_the_section(me: &mut Developer, heading: String) {
    follow(me, &heading).await;
}

/// Fails if the page gains a section with commands that the scenario does not follow.
#[then("I have typed every command in the tutorial")]
fn every_command_was_typed(me: &mut Developer) {
    let scripts = blocks(PAGE).into_iter().filter(|block| block.language == "sh");
    let expected: String = scripts.map(|block| block.text).collect();
    assert_eq!(me.remembered[TYPED], expected);
}
