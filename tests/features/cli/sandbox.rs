//! What a sandbox must keep a command from, and stand-ins for one that cannot start.

use std::{env, path::PathBuf};

use cucumber::{gherkin::Step, given, then, when};

use super::{
    developer::Developer,
    helpers::{contents, quote, write, write_script},
};

const CREDENTIALS: [&str; 5] = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".config/gcloud/credentials.db",
    ".azure/msal_token_cache.json",
    ".netrc",
];

fn export(me: &mut Developer, name: &str, path: PathBuf) {
    me.variables.push((name.to_owned(), path.to_str().unwrap().to_owned()));
}

/// Each file of credentials reads "made up". Scripts find my checkout at `$CHECKOUT`.
#[given("a home folder with made-up credentials")]
fn a_home_folder(me: &mut Developer) {
    let home = me.scratch.path().join("user");
    for name in CREDENTIALS {
        write(&home.join(name), "made up\n");
    }
    let usual_rustup = env::home_dir().unwrap().join(".rustup");
    export(me, "RUSTUP_HOME", env::var_os("RUSTUP_HOME").map_or(usual_rustup, PathBuf::from));
    export(me, "XDG_CACHE_HOME", home.join(".cache"));
    export(me, "CARGO_HOME", home.join(".cargo"));
    export(me, "CLAUDE_CONFIG_DIR", home.join(".claude"));
    export(me, "CODEX_HOME", home.join(".codex"));
    export(me, "HOME", home);
    export(me, "CHECKOUT", me.project());
}

#[given(regex = r#"^"~/(.*)" is a link to a folder elsewhere$"#)]
async fn a_linked_folder(me: &mut Developer, name: String) {
    me.set_up(&format!("mv ~/{name} ~/elsewhere; ln -s elsewhere ~/{name}")).await;
}

/// Each call adds a line to the note "name", which says whether it could write in my checkout.
#[given(regex = r#"^a program "(\w+)" that notes whether it can write in my checkout$"#)]
fn a_program_that_tries(me: &mut Developer, name: String) {
    let body = format!(
        r#"if touch "$CHECKOUT/stray"; then can=free; else can=confined; fi
        echo "$1 $can" >> "$NOTES/{name}""#
    );
    write_script(&me.note("bin").join(name), &body);
}

#[given(regex = r#"^a program "(\w+)":$"#)]
fn a_program(me: &mut Developer, name: String, step: &Step) {
    write_script(&me.note("bin").join(name), contents(step));
}

#[given(regex = r#"^bubblewrap refuses to start, saying "(.*)"$"#)]
#[when(regex = r#"^bubblewrap refuses to start, saying "(.*)"$"#)]
fn bubblewrap_refuses(me: &mut Developer, words: String) {
    write_script(&me.note("bin/bwrap"), &format!("echo {} >&2; exit 1", quote(&words)));
}

#[when("bubblewrap works again")]
fn bubblewrap_works(me: &mut Developer) {
    std::fs::remove_file(me.note("bin/bwrap")).unwrap();
}

#[given("bubblewrap is not installed")]
async fn no_bubblewrap(me: &mut Developer) {
    me.set_up(r#"mkdir -p "$NOTES/bin"; ln -s $(which git planloom sh) "$NOTES/bin""#).await;
    export(me, "PATH", me.note("bin"));
}

/// Process ids mean nothing outside a sandbox, so its processes are known by a lock that they inherit.
#[then(regex = r#"^(in time )?no process holds the lock "(.*)"$"#)]
async fn nobody_holds(me: &mut Developer, in_time: String, name: String) {
    let script = format!(r#"test -e "$NOTES/{name}" && flock --nonblock "$NOTES/{name}" true"#);
    me.expect(!in_time.is_empty(), &script, |_| true).await;
}

#[given("a Go module whose test passes")]
async fn a_go_module(me: &mut Developer) {
    let test =
        "package made\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n";
    write(&me.project().join("go.mod"), "module made\n\ngo 1.19\n");
    write(&me.project().join("made_test.go"), test);
    me.set_up("git add -A; git commit -qm 'Add the module'").await;
}

#[given("a Python project that pytest tests")]
async fn a_pytest_project(me: &mut Developer) {
    write(&me.project().join(".gitignore"), "__pycache__/\n");
    write(&me.project().join("test_made.py"), "def test_temp(tmp_path):\n    assert tmp_path\n");
    me.set_up("git add -A; git commit -qm 'Add the project'").await;
}
