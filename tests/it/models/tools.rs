//! What a model's tools do, and what they refuse.

use std::{fs, os::unix::fs::symlink};

use planloom::{Tool, ToolContext, async_trait};

use super::*;

#[tokio::test]
async fn files_are_written_edited_found_read_and_deleted() {
    let edit = |old| ("edit", json!({ "path": "b/c", "old": old, "new": "p" }));
    let work = calls([
        ("write", write("a")),
        ("write", write("b/c")),
        edit("l"),
        edit("lo"),
        ("search", json!({ "text": "hel" })),
        ("delete", json!({ "path": "a" })),
        ("list", json!({})),
        ("read", json!({ "path": "./b/c" })),
    ]);
    let scene = Scene::new([work, says("Done.")]).await;
    scene.run().await.unwrap();
    let twice = "error: `old` occurs 2 times, not once\n";
    let expected = [twice, "edited b/c", "a:1:hello\nb/c:1:help", "deleted a", "b/", "help"];
    assert_eq!(scene.told("tool")[2..], expected);
}

#[tokio::test]
async fn no_path_leaves_the_sandbox_or_reaches_git() {
    let mut scene = Scene::new([]).await;
    let outside = scene.folder.path().to_owned();
    let inside = scene.folder.path().join("in");
    let guarded = ["kept", "in/.git/kept", "in/deep/.git/kept", "in/.GiT/kept"];
    for path in guarded.map(|path| outside.join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "precious").unwrap();
    }
    for (link, target) in [("up", ".."), ("alias", ".git"), ("file", ".git/kept")] {
        symlink(target, inside.join(link)).unwrap();
    }
    scene.attempt.sandbox = Some(inside);
    scene.attempt.tools = ToolRunner::default().with_files();

    let absolute = outside.join("kept");
    let paths = "../kept deep/../../kept up/kept .git/kept deep/.git/kept .GiT/kept .g\u{200c}it/kept alias/kept alias/new file";
    for path in paths.split(' ').chain(absolute.to_str()) {
        for (tool, input) in [
            ("read", json!({ "path": path })),
            ("list", json!({ "path": path })),
            ("search", json!({ "path": path, "text": "p" })),
            ("edit", json!({ "path": path, "old": "precious", "new": "" })),
            ("write", write(path)),
            ("delete", json!({ "path": path })),
        ] {
            let removes_the_link = (tool, path) == ("delete", "file");
            let result = scene.attempt.call_tool(tool, input).await;
            assert_eq!(result.is_ok(), removes_the_link, "{tool} {path}: {result:?}");
        }
    }
    assert_eq!(scene.attempt.call_tool("search", json!({ "text": "p" })).await.unwrap(), "");
    assert_eq!(guarded.map(|path| scene.file(path).unwrap()), ["precious"; 4]);
}

#[tokio::test]
async fn a_read_only_attempt_changes_nothing() {
    let work = calls([
        ("write", write("a")),
        ("edit", json!({ "path": "a", "old": "kept", "new": "" })),
        ("delete", json!({ "path": "a" })),
        ("read", json!({ "path": "a" })),
    ]);
    let mut scene = Scene::new([work, says("Done.")]).await;
    fs::write(scene.folder.path().join("a"), "kept").unwrap();
    scene.attempt.read_only = true;
    scene.run().await.unwrap();
    let refused = "error: the files are read-only in this phase\n";
    assert_eq!(scene.told("tool"), [refused, refused, refused, "kept"]);
}

#[tokio::test]
async fn a_long_file_comes_in_parts() {
    let part = |line| ("read", json!({ "path": "a", "line": line }));
    let scene = Scene::new([calls([part(1), part(17)]), says("Done.")]).await;
    let line = format!("{}\n", "x".repeat(999));
    fs::write(scene.folder.path().join("a"), line.repeat(20)).unwrap();
    scene.run().await.unwrap();
    assert_eq!(
        scene.told("tool"),
        [line.repeat(16) + "[the file goes on at line 17]", line.repeat(4)]
    );
}

struct Shout;

#[async_trait]
impl Tool for Shout {
    fn name(&self) -> &str {
        "shout"
    }

    async fn call(&self, _: Value, _: &ToolContext) -> Result<Value, ActorError> {
        Ok("あ".repeat(100_000).into())
    }
}

#[tokio::test]
async fn a_hosts_tools_are_offered_and_bounded_but_the_internal_ones_are_not() {
    let work = calls(["shout", "shell", "agent", "run"].map(|name| (name, json!({}))));
    let mut scene = Scene::new([work, says("Done.")]).await;
    scene.attempt.tools = scene.attempt.tools.clone().with_commands().with(Shout);
    scene.run().await.unwrap();
    assert_eq!(scene.offered(), ["delete", "edit", "list", "read", "search", "shout", "write"]);
    let results = scene.told("tool");
    assert!(results[0].starts_with('あ') && results[0].len() < 17_000);
    assert!(results[1..].iter().all(|result| result.contains("no tool named")), "{results:?}");
}

/// A shell that only says what it was given.
struct Echo;

#[async_trait]
impl Tool for Echo {
    fn name(&self) -> &str {
        "shell"
    }

    async fn call(&self, input: Value, _: &ToolContext) -> Result<Value, ActorError> {
        Ok(input["command"].clone())
    }
}

#[tokio::test]
async fn only_allowed_commands_reach_the_shell() {
    let allowed = [
        ("make", "make"),
        ("make -C a/b \"c d\"", "make -C a/b 'c d'"),
        ("make * (x)", "make '*' '(x)'"),
        ("git status -s", "git status -s"),
        ("one && two", "one && two"),
    ];
    let refused = [
        "touch x",
        "makeover",
        "git stash",
        "make a; touch x",
        "make a && touch x",
        "make a | tee x",
        "make $(touch x)",
        "make `touch x`",
        "make a\ntouch x",
        "make a > x",
        "'make a/b'",
        "A=b make",
        "one && two && touch x",
        "",
    ];
    let commands = allowed.iter().map(|(asked, _)| asked).chain(&refused);
    let work = calls(commands.map(|command| ("run", json!({ "command": command }))));
    let mut scene = Scene::new([work, says("Done.")]).await;
    scene.attempt.tools = scene.attempt.tools.clone().with(Echo);
    scene.settings().allow_commands = vec!["make *".into(), "git status".into()];
    scene.settings().step_check = Some("one && two".into());
    assert_eq!(scene.run().await.unwrap().denied.len(), refused.len());
    let results = scene.told("tool");
    assert_eq!(results[..allowed.len()], allowed.map(|(_, given)| given));
    for (index, command) in refused.iter().enumerate() {
        assert!(results[allowed.len() + index].contains("not allowed"), "{command}");
    }
}
