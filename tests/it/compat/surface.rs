//! The commands and their flags, and the MCP tools and their input schemas, as one fact to a line.

use std::collections::BTreeSet;

use serde_json::Value;

use super::scene::Scene;

pub fn list(scene: &Scene) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for (command, words) in commands(scene) {
        facts.extend(words.iter().map(|word| format!("{command} {word}")));
    }
    for tool in tools(scene) {
        let name = tool["name"].as_str().unwrap();
        let schema = &tool["inputSchema"];
        for (argument, about) in schema["properties"].as_object().unwrap() {
            let mut required = schema["required"].as_array().into_iter().flatten();
            let mut add = |fact: &str| facts.insert(format!("mcp {name}: {argument} {fact}"));
            add(&format!("is of type {}", about["type"]));
            if required.all(|it| it != argument) {
                add("is optional");
            }
            if let Some(default) = about.get("default") {
                add(&format!("defaults to {default}"));
            }
        }
    }
    facts
}

/// The commands and tools that none of the shell's `lines` calls.
pub fn missing_from(scene: &Scene, lines: &[&str]) -> Vec<String> {
    let commands = commands(scene).into_iter().map(|(name, _)| name.replace("planloom", ""));
    let tools = tools(scene).into_iter().map(|it| format!("mcp {}", it["name"].as_str().unwrap()));
    let typed = format!(" {} ", lines.join(" "));
    commands.chain(tools).filter(|name| !typed.contains(&format!(" {} ", name.trim()))).collect()
}

/// Each command, with the flags and commands that may follow it. Of all the scripts, elvish's is the plainest list.
fn commands(scene: &Scene) -> Vec<(String, Vec<String>)> {
    let script = scene.ask("planloom completions elvish");
    let command = |block: &str| {
        let (name, rest) = block.split_once('\'').unwrap();
        let words = rest.lines().filter_map(|line| line.trim().strip_prefix("cand "));
        (name.replace(';', " "), words.map(|it| it.split(' ').next().unwrap().to_owned()).collect())
    };
    script.split("&'").skip(1).map(command).filter(|(name, _)| !name.contains(" help")).collect()
}

fn tools(scene: &Scene) -> Vec<Value> {
    let reply: Value = serde_json::from_str(&scene.ask("mcp")).unwrap();
    reply["result"]["tools"].as_array().unwrap().clone()
}
