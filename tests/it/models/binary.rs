//! `planloom run --model`, from a plan file to a commit.

use std::{fs, path::Path};

use walkdir::WalkDir;

use super::*;

/// Runs a one-step plan in a new repository, and returns the exit code and all that was printed.
async fn run(scene: &Scene, base_url: &str) -> (Option<i32>, String) {
    run_with(scene, base_url, "--allow-command=cat *").await
}

async fn run_with(scene: &Scene, base_url: &str, flag: &str) -> (Option<i32>, String) {
    let script = r#"mkdir project && cd project && git init -q && git config user.name T &&
        git config user.email t@example.com && git commit -q --allow-empty -m start &&
        echo '- [ ] Greet the reader' > ../plan.md &&
        "$0" run ../plan.md --model small --base-url "$1" "$2" --apply 2>&1"#;
    let output = tokio::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_planloom"), base_url, flag])
        .current_dir(scene.folder.path())
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", scene.folder.path())
        .envs([("OPENAI_API_KEY", KEY), ("PLANLOOM_LOG", "trace")])
        .output()
        .await
        .unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

fn is_anywhere_in(path: &Path, text: &str) -> bool {
    let entries = WalkDir::new(path).follow_links(true).into_iter().map(Result::unwrap);
    let mut files = entries.filter(|entry| !entry.file_type().is_dir());
    files.any(|file| String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(text))
}

#[tokio::test]
async fn a_model_carries_out_a_plan_and_its_key_is_kept_nowhere() {
    let busy = (503, json!({ "error": format!("busy with {KEY}") }));
    let work = calls([("write", write("a.txt")), ("run", json!({ "command": "cat a.txt" }))]);
    let mut scene = Scene::new([busy, work, says("I wrote a greeting.")]).await;
    let url = scene.settings().base_url.clone().unwrap();
    let (code, printed) = run(&scene, &url).await;
    assert_eq!(code, Some(0), "{printed}");
    assert_eq!(scene.file("project/a.txt").unwrap(), "hello");
    assert_eq!(scene.told("tool"), ["wrote a.txt", "hello"]);
    assert_eq!(scene.requests()[0].headers["authorization"], format!("Bearer {KEY}"));
    for logged in ["busy with [key]", "[tool 2] run", "\"summary\":\"I wrote a greeting.\""] {
        assert!(is_anywhere_in(scene.folder.path(), logged), "{logged}");
    }
    assert!(!printed.contains(KEY) && !is_anywhere_in(scene.folder.path(), KEY));
}

#[tokio::test]
async fn in_the_sandbox_a_model_runs_any_command_and_cannot_write_in_the_checkout() {
    if !crate::needs::has("bwrap", "a model in the sandbox") {
        return;
    }
    let commands = ["echo hello | tee a.txt", "touch ~/project/stray"];
    let work = calls(commands.map(|command| ("run", json!({ "command": command }))));
    let mut scene = Scene::new([work, says("I wrote a greeting.")]).await;
    let url = scene.settings().base_url.clone().unwrap();
    let (code, printed) = run_with(&scene, &url, "--sandbox").await;
    assert_eq!(code, Some(0), "{printed}");
    assert_eq!(scene.file("project/a.txt").unwrap(), "hello\n");
    assert!(scene.told("tool")[1].contains("Read-only file system"));
    assert_eq!(scene.file("project/stray"), None);
}

#[tokio::test]
async fn a_base_url_that_holds_a_password_is_refused() {
    let mut scene = Scene::new([]).await;
    let url = scene.settings().base_url.clone().unwrap().replace("//", "//me:swordfish@");
    let (code, printed) = run(&scene, &url).await;
    assert!(code == Some(2) && printed.contains("no user, password"), "{code:?} {printed}");
    assert!(!printed.contains("swordfish") && !is_anywhere_in(scene.folder.path(), "swordfish"));
    assert!(scene.requests().is_empty());
}
